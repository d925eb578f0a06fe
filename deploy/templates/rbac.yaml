{{- if .Values.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- set (include "gpuplan.metadata" (list . dict) | fromYaml) "name" (include "gpuplan.serviceAccount" .) | toYaml | nindent 2 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- if .Values.rbac.create }}
{{- /* A pod reaches Prometheus without the API server's proxy, and lists Services only to discover it. */}}
{{- $unneeded := list "services/proxy" }}
{{- if .Values.prometheus.url }}{{ $unneeded = append $unneeded "services" }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "gpuplan.clusterWideName" . }}
  labels: {{- include "gpuplan.labels" . | nindent 4 }}
rules:
  {{- range $rule := (.Files.Get "rbac.yaml" | fromYaml).rules }}
  {{- range $unneeded }}{{ $_ := set $rule "resources" (without $rule.resources .) }}{{ end }}
  {{- if $rule.resources }}{{ list $rule | toYaml | nindent 2 }}{{ end }}
  {{- end }}
  {{- with .Values.rbac.extraRules }}{{ toYaml . | nindent 2 }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ include "gpuplan.clusterWideName" . }}
  labels: {{- include "gpuplan.labels" . | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ include "gpuplan.clusterWideName" . }}
subjects:
  - kind: ServiceAccount
    name: {{ include "gpuplan.serviceAccount" . }}
    namespace: {{ .Release.Namespace | quote }}
{{- end }}
