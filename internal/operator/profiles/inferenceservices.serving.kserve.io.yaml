# KServe. A port is named after the container's, or after the Service.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: inferenceservices.serving.kserve.io
spec:
  kind: InferenceService
  services:
    - name: "{.metadata.name}-predictor"
      ports: [{number: 80}]
    - name: "{.metadata.name}-transformer"
      ports: [{number: 80}]
    - name: "{.metadata.name}-explainer"
      ports: [{number: 80}]
    - name: "{.metadata.name}-{.spec.predictor.name}-predictor"
      ports: [{number: 80}]
    - name: "{.metadata.name}"
      beforeResource: Deny # in Knative mode; any name would fit
