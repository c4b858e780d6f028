resources:
  - release.yaml
  - ingress.yaml
