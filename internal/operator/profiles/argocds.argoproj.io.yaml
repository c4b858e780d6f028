# Argo CD Operator.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: argocds.argoproj.io
spec:
  kind: ArgoCD
  services:
    - name: "{.metadata.name}-server"
      ports: [{number: 80, name: http}, {number: 443, name: https}]
    - name: "{.metadata.name}-applicationset-controller"
      ports: [{number: 7000, name: webhook}, {number: 8080, name: metrics}]
