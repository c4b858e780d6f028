apiVersion: v1
kind: Service
metadata:
  name: ingress-usher
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "usher.labels" . | nindent 4 }}
spec:
  selector:
    {{- include "usher.selector" . | nindent 4 }}
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
    {{- if .Values.metrics.enabled }}
    - name: metrics
      port: 8080
      targetPort: metrics
    {{- end }}
