{{- if not .Values.auth.existingSecret }}
{{- $held := lookup "v1" "Secret" .Release.Namespace (include "gpuplan.name" .) }}
apiVersion: v1
kind: Secret
metadata: {{- include "gpuplan.metadata" (list . dict) | nindent 2 }}
type: Opaque
data:
  {{ .Values.auth.key | quote }}: {{ dig "data" .Values.auth.key (randAlphaNum 48 | b64enc) $held | quote }}
{{- end }}
