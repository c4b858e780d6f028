# RabbitMQ Cluster Operator. The Service has the resource's name, so the port has to tell.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: rabbitmqclusters.rabbitmq.com
spec:
  kind: RabbitmqCluster
  services:
    - name: "{.metadata.name}"
      ports:
        - {number: 15672, name: management}
        - {number: 15671, name: management-tls}
        - {number: 15692, name: prometheus}
        - {number: 15691, name: prometheus-tls}
        - {number: 15674, name: web-stomp}
        - {number: 15675, name: web-mqtt}
        - {number: 15678, name: web-amqp}
