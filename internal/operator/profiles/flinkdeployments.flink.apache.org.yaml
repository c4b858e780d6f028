# Flink Kubernetes Operator.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: flinkdeployments.flink.apache.org
spec:
  kind: FlinkDeployment
  services:
    - name: "{.metadata.name}-rest"
      ports: [{number: 8081, name: rest}]
