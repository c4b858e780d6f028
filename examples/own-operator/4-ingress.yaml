# The Shop declares the backend, and becomes the owner.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: outlet
  namespace: shop
  annotations:
    ingress-usher.io/owner: Shop/outlet
spec:
  rules:
    - host: outlet.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: outlet-storefront
                port:
                  name: http
