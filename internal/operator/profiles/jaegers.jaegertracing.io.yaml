# Jaeger Operator. With the OAuth proxy the query port is 443.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: jaegers.jaegertracing.io
spec:
  kind: Jaeger
  services:
    - name: "{.metadata.name}-query"
      ports: [{number: 16686, name: http-query}, {number: 16685, name: grpc-query}, {number: 443, name: https-query}]
    - name: "{.metadata.name}-collector"
      ports:
        - {number: 9411, name: http-zipkin}
        - {number: 14268, name: http-c-binary-trft}
        - {number: 4317, name: grpc-otlp}
        - {number: 4318, name: http-otlp}
    - name: "{.metadata.name}-collector-headless"
      ports:
        - {number: 9411, name: http-zipkin}
        - {number: 14268, name: http-c-binary-trft}
        - {number: 4317, name: grpc-otlp}
        - {number: 4318, name: http-otlp}
