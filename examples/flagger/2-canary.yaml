# This Canary declares the Services checkout, checkout-primary and checkout-canary,
# which Flagger creates later.
apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: checkout
  namespace: shop
spec:
  provider: nginx
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: checkout
  ingressRef:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    name: checkout
  service:
    port: 80
    targetPort: 8080
  analysis:
    interval: 1m
    threshold: 5
    stepWeight: 10
    maxWeight: 50
