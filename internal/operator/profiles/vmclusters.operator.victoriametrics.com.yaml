# VictoriaMetrics Operator. With useLegacyNaming the component comes last.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: vmclusters.operator.victoriametrics.com
spec:
  kind: VMCluster
  services:
    - name: "vmselect-{.metadata.name}"
      ports: [{number: 8481, name: http}]
    - name: "{.metadata.name}-vmselect"
      ports: [{number: 8481, name: http}]
    - name: "vminsert-{.metadata.name}"
      ports: [{number: 8480, name: http}]
    - name: "{.metadata.name}-vminsert"
      ports: [{number: 8480, name: http}]
    - name: "vmstorage-{.metadata.name}"
      ports: [{number: 8482, name: http}]
    - name: "{.metadata.name}-vmstorage"
      ports: [{number: 8482, name: http}]
