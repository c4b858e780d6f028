# Knative Serving.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: services.serving.knative.dev
spec:
  kind: Service
  services:
    - name: "{.metadata.name}"
      ports: [{number: 80, name: http2}, {number: 80, name: http}]
      beforeResource: Deny # any name on port 80 would fit
    - name: "{.spec.traffic[*].tag}-{.metadata.name}"
      ports: [{number: 80, name: http2}, {number: 80, name: http}]
      beforeResource: Deny # so would any with a "-"
