# No operator runs here, so this Shop's Service never comes.
apiVersion: example.com/v1
kind: Shop
metadata:
  name: outlet
  namespace: shop
