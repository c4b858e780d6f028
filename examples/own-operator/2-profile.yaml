# A profile of a few lines tells Usher so. The role is optional: it lets Usher
# read Shops, which can then own an Ingress.
apiVersion: ingress-usher.io/v1alpha1
kind: OperatorProfile
metadata:
  name: shops.example.com
spec:
  kind: Shop
  services:
    - name: "{.metadata.name}-storefront"
      ports: [{number: 80, name: http}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: usher-reads-shops
  labels:
    ingress-usher.io/aggregate-to-usher: "true"
rules:
  - apiGroups: [example.com]
    resources: [shops]
    verbs: [get, list, watch]
