# A canary in short form. It gets its primary's class and that controller's own
# annotations.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web-next
  namespace: shop
  annotations:
    ingress-usher.io/canary-of: web
    ingress-usher.io/canary-weight: "20"
    ingress-usher.io/canary-header: X-Canary=beta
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
