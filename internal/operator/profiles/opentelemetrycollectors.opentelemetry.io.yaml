# OpenTelemetry Operator. The ports follow from the collector's configuration; these are the usual ones.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: opentelemetrycollectors.opentelemetry.io
spec:
  kind: OpenTelemetryCollector
  services:
    - name: "{.metadata.name}-collector"
      ports: [{number: 4317, name: otlp-grpc}, {number: 4318, name: otlp-http}]
    - name: "{.metadata.name}-collector-headless"
      ports: [{number: 4317, name: otlp-grpc}, {number: 4318, name: otlp-http}]
    - name: "{.metadata.name}-collector-monitoring"
    - name: "{.metadata.name}-collector-extension"
