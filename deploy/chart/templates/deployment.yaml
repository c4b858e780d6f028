{{- if and .Values.clientAuth.name (not .Values.clientAuth.caConfigMap) }}
{{- fail "clientAuth.name needs clientAuth.caConfigMap: without a CA nothing is verified" }}
{{- end -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingress-usher
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "usher.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
  selector:
    matchLabels:
      {{- include "usher.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "usher.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: ingress-usher
      terminationGracePeriodSeconds: {{ add .Values.webhook.shutdownDelaySeconds .Values.webhook.timeoutSeconds 20 }}
      {{- include "usher.podPlacement" . | nindent 6 }}
      {{- range $key := list "priorityClassName" "affinity" "topologySpreadConstraints" }}
      {{- with get $.Values $key }}
      {{- dict $key . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- if not .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "usher.selector" $ | nindent 14 }}
        {{- end }}
      {{- end }}
      containers:
        - name: webhook
          image: {{ include "usher.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --port=9443
            - --cert-dir=/etc/usher/tls
            - --health-probe-bind-address=:8081
            - --metrics-bind-address={{ ternary ":8080" "0" .Values.metrics.enabled }}
            - --shutdown-delay={{ .Values.webhook.shutdownDelaySeconds }}s
            - --max-in-flight={{ int .Values.webhook.maxInFlight }}
            - --zap-log-level={{ .Values.webhook.logLevel }}
            {{- include "usher.kindFlags" . | nindent 12 }}
            {{- if .Values.clientAuth.caConfigMap }}
            - --client-ca-file=/etc/usher/client-ca/{{ .Values.clientAuth.caKey }}
            {{- end }}
            {{- with .Values.clientAuth.name }}
            - {{ print "--client-name=" . | quote }}
            {{- end }}
            {{- range .Values.webhook.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with dig "limits" "memory" "" (.Values.resources | default dict) }}
          {{- $mebibytes := mul (regexFind "^[0-9]+" .) (ternary 1024 1 (hasSuffix "Gi" .)) }}
          env:
            - name: GOMEMLIMIT
              value: {{ div (mul $mebibytes 9) 10 }}MiB
          {{- end }}
          ports:
            - name: webhook
              containerPort: 9443
            - name: health
              containerPort: 8081
            {{- if .Values.metrics.enabled }}
            - name: metrics
              containerPort: 8080
            {{- end }}
          readinessProbe:
            httpGet:
              path: /readyz
              port: health
            periodSeconds: 2
          livenessProbe:
            httpGet:
              path: /healthz
              port: health
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- toYaml .Values.securityContext | nindent 12 }}
          volumeMounts:
            - name: tls
              mountPath: /etc/usher/tls
              readOnly: true
            {{- if .Values.clientAuth.caConfigMap }}
            - name: client-ca
              mountPath: /etc/usher/client-ca
              readOnly: true
            {{- end }}
      volumes:
        - name: tls
          secret:
            secretName: ingress-usher-tls
        {{- with .Values.clientAuth.caConfigMap }}
        - name: client-ca
          configMap:
            name: {{ quote . }}
        {{- end }}
