# The platform team's defaults, and the hosts that Ingresses may serve.
apiVersion: ingress-usher.io/v1alpha1
kind: IngressPolicy
metadata:
  name: example
spec:
  namespaceSelector:
    matchLabels:
      kubernetes.io/metadata.name: shop
  class:
    name: nginx
  tls:
    issuerRef:
      kind: ClusterIssuer
      name: self-signed
    redirect: true
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timeout: "120"
  labels:
    example.com/exposure: public
  allowedHosts: ["*.example.com"]
