# An HTTPRoute on the host that the Ingress still serves, as during a migration.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: web
  namespace: shop
spec:
  parentRefs:
    - name: public
      namespace: infra
      sectionName: web
  hostnames: [shop.example.com]
  rules:
    - backendRefs:
        - name: web
          port: 80
