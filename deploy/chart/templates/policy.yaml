{{- if .Values.policy -}}
apiVersion: ingress-usher.io/v1alpha1
kind: IngressPolicy
metadata:
  name: default
  labels:
    {{- include "usher.labels" . | nindent 4 }}
spec:
  {{- toYaml .Values.policy | nindent 2 }}
{{- end }}
