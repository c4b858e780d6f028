policy:
  class: {name: second}
  rules: {backend-service-missing: Warn}
webhook:
  failurePolicy: Ignore
  skipNamespaces: [kube-system, legacy]
  disableOperators: [stackset, che]
  shutdownDelaySeconds: 0
  logLevel: debug
certificate:
  issuerRef: {kind: ClusterIssuer, name: company-ca}
image:
  pullSecrets: [registry]
resources:
  limits: {memory: 1Gi}
priorityClassName: system-cluster-critical
podLabels: {team: platform}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{operator: Exists}]
networkPolicy:
  enabled: true
  metricsFrom:
    - namespaceSelector:
        matchLabels: {team: monitoring}
gatewayAPI: {enabled: false}
