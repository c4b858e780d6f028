namespace: shop
namePrefix: staging-
resources:
  - ../base
patches:
  - path: ingress.yaml
