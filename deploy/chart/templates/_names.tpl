{{/* A cluster has one Usher, so its objects have fixed names, whatever the release is called. */}}

{{- define "usher.selector" -}}
app.kubernetes.io/name: ingress-usher
{{- end }}

{{- define "usher.labels" -}}
{{ include "usher.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "usher.image" -}}
{{- with .Values.image -}}
{{ .repository }}{{ if .digest }}@{{ .digest }}{{ else }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{/* Empty when Gateway API is switched off. It is on for values that predate the switch. */}}
{{- define "usher.gatewayAPI" -}}
{{- if dig "gatewayAPI" "enabled" true .Values.AsMap }}true{{ end }}
{{- end }}
