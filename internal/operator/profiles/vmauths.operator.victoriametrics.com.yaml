# VictoriaMetrics Operator.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: vmauths.operator.victoriametrics.com
spec:
  kind: VMAuth
  services:
    - name: "vmauth-{.metadata.name}"
      ports: [{number: 8427, name: http}]
    - name: "vmauth-{.metadata.name}-additional-service"
    - name: "{.metadata.name}"
      ports: [{number: 8427, name: http}]
      beforeResource: Deny # useLegacyNaming
    - name: "{.spec.serviceSpec.metadata.name}"
      beforeResource: Deny # a name of the user's choice
