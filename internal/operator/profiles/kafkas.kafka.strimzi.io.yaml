# Strimzi. It owns the bootstrap Ingress without being the controller.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: kafkas.kafka.strimzi.io
spec:
  kind: Kafka
  writesRoutes: true
  services:
    - name: "{.metadata.name}-cruise-control"
      ports: [{number: 9090, name: rest-api}]
