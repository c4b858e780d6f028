apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: blog
  namespace: flux-system
spec:
  interval: 10m
  prune: true
  path: ./apps/blog
  targetNamespace: blog
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: blog-backend
  namespace: flux-system
spec:
  interval: 10m
  prune: true
  path: ./apps/blog-backend
  targetNamespace: blog
  sourceRef:
    kind: GitRepository
    name: flux-system
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: grafana
  namespace: flux-system
spec:
  interval: 10m
  prune: true
  path: ./apps/grafana
  targetNamespace: monitoring
  sourceRef:
    kind: GitRepository
    name: flux-system
