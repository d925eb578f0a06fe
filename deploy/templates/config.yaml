{{- if .Values.config }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "gpuplan.metadata" (list . dict) | nindent 2 }}
data:
  gpuplan.yaml: {{ toYaml .Values.config | quote }}
{{- end }}
