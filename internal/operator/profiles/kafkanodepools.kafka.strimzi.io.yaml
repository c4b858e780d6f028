# Strimzi. It owns each broker's Ingress without being the controller.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: kafkanodepools.kafka.strimzi.io
spec:
  kind: KafkaNodePool
  writesRoutes: true
