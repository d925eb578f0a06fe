apiVersion: apps/v1
kind: Deployment
metadata: {{- include "gpuplan.metadata" (list . dict) | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "gpuplan.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (include "gpuplan.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        # The file is read at the start.
        checksum/config: {{ toYaml .Values.config | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ include "gpuplan.serviceAccount" . }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
      containers:
        - name: gpuplan
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: {{- include "gpuplan.args" . | nindent 12 }}
          {{- with .Values.extraEnv }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - {name: http, containerPort: {{ .Values.listen.port }}}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: auth, mountPath: /etc/gpuplan/auth, readOnly: true}
            {{- if .Values.config }}
            - {name: config, mountPath: /etc/gpuplan/config, readOnly: true}
            {{- end }}
            {{- if .Values.prometheus.existingSecret }}
            - {name: prometheus, mountPath: /etc/gpuplan/prometheus, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: auth
          secret:
            secretName: {{ include "gpuplan.tokenSecret" . | quote }}
            items: [{key: {{ .Values.auth.key | quote }}, path: tokens}]
        {{- if .Values.config }}
        - name: config
          configMap: {name: {{ include "gpuplan.name" . }}}
        {{- end }}
        {{- with .Values.prometheus.existingSecret }}
        - name: prometheus
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
