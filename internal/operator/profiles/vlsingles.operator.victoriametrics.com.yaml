# VictoriaMetrics Operator.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: vlsingles.operator.victoriametrics.com
spec:
  kind: VLSingle
  services:
    - name: "vlsingle-{.metadata.name}"
      ports: [{number: 9428, name: http}]
    - name: "vlsingle-{.metadata.name}-additional-service"
    - name: "{.metadata.name}"
      ports: [{number: 9428, name: http}]
      beforeResource: Deny # useLegacyNaming
    - name: "{.spec.serviceSpec.metadata.name}"
      beforeResource: Deny # a name of the user's choice
