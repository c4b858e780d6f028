# AWX Operator. It owns its Ingress without being the controller.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: awxs.awx.ansible.com
spec:
  kind: AWX
  writesRoutes: true
  services:
    - name: "{.metadata.name}-service"
      ports: [{number: 80, name: http}, {number: 443, name: https}]
