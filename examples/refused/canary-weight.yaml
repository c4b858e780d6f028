# A canary weight that is no percentage.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web-beta
  namespace: shop
  annotations:
    ingress-usher.io/canary-of: web
    ingress-usher.io/canary-weight: "120"
spec:
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: web-next
                port:
                  number: 80
