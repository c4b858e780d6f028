# A canary weight that is no percentage.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: preview-next
  namespace: shop
  annotations:
    ingress-usher.io/canary-of: preview
    ingress-usher.io/canary-weight: "120"
spec:
  rules:
    - host: preview.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: web-next
                port:
                  number: 80
