# Prometheus Operator. All resources of a namespace share the Service.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: prometheuses.monitoring.coreos.com
spec:
  kind: Prometheus
  services:
    - name: "prometheus-operated"
      ports: [{number: 9090, name: web}, {number: 10901, name: grpc}]
