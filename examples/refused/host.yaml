# A host that the policy does not allow.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: login
  namespace: shop
spec:
  rules:
    - host: login.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: web
                port:
                  number: 80
