{{- if .Values.grafanaDashboard.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- $metadata := include "gpuplan.metadata" (list . .Values.grafanaDashboard.labels) | fromYaml }}
  {{- set $metadata "name" (printf "%s-dashboard" $metadata.name) | toYaml | nindent 2 }}
data:
  gpuplan.json: {{ .Files.Get "grafana-dashboard.json" | quote }}
{{- end }}
