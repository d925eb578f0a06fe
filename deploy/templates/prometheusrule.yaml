{{- if .Values.prometheusRule.enabled }}
{{- $settings := .Values.prometheusRule }}
{{- /* The operator names a ServiceMonitor's job after the Service. */}}
{{- $text := .Files.Get "alerts.yaml"
    | replace "job=\"gpuplan\"" (printf "job=%q" (include "gpuplan.name" .))
    | replace "> 900" (printf "> %d" (int $settings.staleAfterSeconds))
    | replace "> 14400" (printf "> %d" (int $settings.queueWaitSeconds)) }}
{{- $group := first (fromYaml $text).groups }}
{{- $names := list }}
{{- $kept := list }}
{{- range $group.rules }}
  {{- $names = append $names .alert }}
  {{- if not (has .alert $settings.disabled) }}{{ $kept = append $kept . }}{{ end }}
{{- end }}
{{- range $settings.disabled }}
  {{- if not (has . $names) }}{{ fail (printf "prometheusRule.disabled: %s is none of %s" . (join ", " $names)) }}{{ end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "gpuplan.metadata" (list . $settings.labels) | nindent 2 }}
spec:
  groups: {{- set $group "rules" $kept | list | toYaml | nindent 4 }}
{{- end }}
