# The platform team's namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: infra
