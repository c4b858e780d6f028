namespace: shop
resources:
  - ../base
components:
  - ../components/api
