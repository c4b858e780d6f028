{{- $operators := include "usher.operators" . | fromYaml -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: ingress-usher
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "usher.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: ingress-usher
  labels:
    {{- include "usher.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [services, namespaces]
    verbs: [get, list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, ingressclasses]
    verbs: [get, list, watch]
  - apiGroups: [ingress-usher.io]
    resources: [ingresspolicies]
    verbs: [get, list, watch]
  - apiGroups: [cert-manager.io]
    resources: [issuers, clusterissuers]
    verbs: [get, list, watch]
  {{- range $operators }}
  - apiGroups: [{{ .group }}]
    resources: [{{ join ", " .resources }}]
    verbs: [get, list, watch]
  {{- end }}
  # A Deployment is read only as an Ingress's owner or as Flagger's target.
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [get]
  # To notice when one of the custom kinds above is installed or removed.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [list, watch]
    resourceNames:
      - ingresspolicies.ingress-usher.io
      - issuers.cert-manager.io
      - clusterissuers.cert-manager.io
      {{- range $operator := $operators }}
      {{- range .resources }}
      - {{ . }}.{{ $operator.group }}
      {{- end }}
      {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ingress-usher
  labels:
    {{- include "usher.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ingress-usher
subjects:
  - kind: ServiceAccount
    name: ingress-usher
    namespace: {{ .Release.Namespace | quote }}
