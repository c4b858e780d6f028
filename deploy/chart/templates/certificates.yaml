{{- if not .Values.certificate.issuerRef -}}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: ingress-usher-selfsigned
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "usher.labels" . | nindent 4 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: ingress-usher-ca
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "usher.labels" . | nindent 4 }}
spec:
  isCA: true
  commonName: ingress-usher-ca
  secretName: ingress-usher-ca
  duration: {{ .Values.certificate.caDuration }}
  privateKey:
    algorithm: ECDSA
    size: 256
    # With the same key, the old and the renewed CA certificate verify the same
    # serving certificates, so caBundle and the pods may change in any order.
    rotationPolicy: Never
  issuerRef:
    kind: Issuer
    name: ingress-usher-selfsigned
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: ingress-usher-ca
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "usher.labels" . | nindent 4 }}
spec:
  ca:
    secretName: ingress-usher-ca
---
{{ end -}}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: ingress-usher
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "usher.labels" . | nindent 4 }}
spec:
  secretName: ingress-usher-tls
  duration: {{ .Values.certificate.duration }}
  dnsNames:
    - ingress-usher.{{ .Release.Namespace }}.svc
  usages: [digital signature, server auth]
  privateKey:
    algorithm: ECDSA
    size: 256
    rotationPolicy: Always
  issuerRef:
    {{- .Values.certificate.issuerRef | default (dict "kind" "Issuer" "name" "ingress-usher-ca") | toYaml | nindent 4 }}
