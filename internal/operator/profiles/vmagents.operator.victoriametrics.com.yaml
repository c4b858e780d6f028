# VictoriaMetrics Operator.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: vmagents.operator.victoriametrics.com
spec:
  kind: VMAgent
  services:
    - name: "vmagent-{.metadata.name}"
      ports: [{number: 8429, name: http}]
    - name: "vmagent-{.metadata.name}-additional-service"
    - name: "{.metadata.name}"
      ports: [{number: 8429, name: http}]
      beforeResource: Deny # useLegacyNaming
    - name: "{.spec.serviceSpec.metadata.name}"
      beforeResource: Deny # a name of the user's choice
