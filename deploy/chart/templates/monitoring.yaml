{{- if and (not .Values.metrics.enabled) (or .Values.metrics.serviceMonitor.enabled .Values.metrics.alerts.enabled) }}
{{- fail "metrics.serviceMonitor and metrics.alerts need metrics.enabled" }}
{{- end }}
{{- if .Values.metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: ingress-usher
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "usher.labels" . | nindent 4 }}
    {{- with .Values.metrics.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "usher.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .Values.metrics.serviceMonitor.interval }}
{{- end }}
{{- if .Values.metrics.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: ingress-usher
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "usher.labels" . | nindent 4 }}
    {{- with .Values.metrics.alerts.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- .Files.Get "alerts.yaml" | fromYaml | toYaml | nindent 2 }}
{{- end }}
{{- if dig "metrics" "dashboard" "enabled" false .Values.AsMap }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ingress-usher-dashboard
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "usher.labels" . | nindent 4 }}
    {{- with .Values.metrics.dashboard.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
data:
  ingress-usher.json: {{ .Files.Get "dashboard.json" | fromJson | toJson | quote }}
{{- end }}
