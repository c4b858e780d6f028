# Keycloak Operator. It owns its Ingress without being the controller.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: keycloaks.k8s.keycloak.org
spec:
  kind: Keycloak
  writesRoutes: true
  services:
    - name: "{.metadata.name}-service"
      ports: [{number: 8443, name: https}, {number: 8080, name: http}, {number: 9000, name: management}]
    - name: "{.spec.http.serviceName}"
      ports: [{number: 8443, name: https}, {number: 8080, name: http}, {number: 9000, name: management}]
      beforeResource: Deny # a name of the user's choice
