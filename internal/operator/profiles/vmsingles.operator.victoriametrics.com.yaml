# VictoriaMetrics Operator.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: vmsingles.operator.victoriametrics.com
spec:
  kind: VMSingle
  services:
    - name: "vmsingle-{.metadata.name}"
      ports: [{number: 8429, name: http}, {number: 8428, name: http-alias}]
    - name: "vmsingle-{.metadata.name}-additional-service"
    - name: "{.metadata.name}"
      ports: [{number: 8429, name: http}, {number: 8428, name: http-alias}]
      beforeResource: Deny # useLegacyNaming
    - name: "{.spec.serviceSpec.metadata.name}"
      beforeResource: Deny # a name of the user's choice
