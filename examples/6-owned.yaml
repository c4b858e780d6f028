# An Ingress that gets an owner reference, and so is deleted with its Service.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: preview
  namespace: shop
  annotations:
    ingress-usher.io/owner: Service/preview
spec:
  rules:
    - host: preview.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: preview
                port:
                  number: 80
