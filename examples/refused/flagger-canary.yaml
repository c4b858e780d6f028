# A Canary whose Ingress has no path to the Service that it would roll out.
apiVersion: flagger.app/v1beta1
kind: Canary
metadata:
  name: search
  namespace: shop
spec:
  provider: nginx
  targetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: search
  ingressRef:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    name: web
  service:
    port: 80
  analysis:
    stepWeight: 10
    maxWeight: 50
