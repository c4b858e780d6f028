# VictoriaMetrics Operator.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: vmalertmanagers.operator.victoriametrics.com
spec:
  kind: VMAlertmanager
  services:
    - name: "vmalertmanager-{.metadata.name}"
      ports: [{number: 9093, name: http}]
    - name: "vmalertmanager-{.metadata.name}-additional-service"
    - name: "{.metadata.name}"
      ports: [{number: 9093, name: http}]
      beforeResource: Deny # useLegacyNaming
    - name: "{.spec.serviceSpec.metadata.name}"
      beforeResource: Deny # a name of the user's choice
