# An HTTPRoute for a listener that the Gateway lacks, with a mistyped Service.
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: outlet
  namespace: shop
spec:
  parentRefs:
    - name: public
      namespace: infra
      sectionName: http
  hostnames: [outlet.example.com]
  rules:
    - backendRefs:
        - name: wbe
          port: 80
