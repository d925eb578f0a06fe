{{- define "gpuplan.name" -}}
{{ ternary .Release.Name (printf "%s-gpuplan" .Release.Name) (contains "gpuplan" .Release.Name) | replace "." "-" }}
{{- end }}

{{/* Releases of one name in two namespaces must not share a ClusterRole. */}}
{{- define "gpuplan.clusterWideName" -}}
{{ include "gpuplan.name" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "gpuplan.selector" -}}
app.kubernetes.io/name: gpuplan
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "gpuplan.labels" -}}
{{ include "gpuplan.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes a list: the context, and more labels. */}}
{{- define "gpuplan.metadata" -}}
{{- $ := first . -}}
name: {{ include "gpuplan.name" $ }}
namespace: {{ $.Release.Namespace | quote }}
labels: {{- merge (include "gpuplan.labels" $ | fromYaml) (last .) | toYaml | nindent 2 }}
{{- end }}

{{- define "gpuplan.serviceAccount" -}}
{{- if .Values.serviceAccount.create -}}
{{ .Values.serviceAccount.name | default (include "gpuplan.name" .) }}
{{- else -}}
{{ required "serviceAccount.name is needed when serviceAccount.create is false" .Values.serviceAccount.name }}
{{- end -}}
{{- end }}

{{- define "gpuplan.tokenSecret" -}}
{{ .Values.auth.existingSecret | default (include "gpuplan.name" .) }}
{{- end }}

{{- define "gpuplan.args" -}}
{{- $service := include "gpuplan.name" . }}
{{- $inNamespace := printf "%s.%s" $service .Release.Namespace }}
{{- $hosts := list $service $inNamespace (printf "%s.svc" $inNamespace) (printf "%s.svc.cluster.local" $inNamespace) }}
{{- $args := list "serve"
    (printf "--listen=%s:%d" .Values.listen.address (int .Values.listen.port))
    (printf "--listen-host=%s" (concat $hosts .Values.listen.hosts | join ","))
    "--listen-token-file=/etc/gpuplan/auth/tokens"
    (printf "--refresh=%s" .Values.refresh)
    (printf "--history-cache=%s" .Values.historyCache) }}
{{- if .Values.config }}
  {{- $args = append $args "--config=/etc/gpuplan/config/gpuplan.yaml" }}
{{- end }}
{{- $store := .Values.prometheus }}
{{- range $flag, $value := dict "" $store.url "-selector" $store.selector "-tenant" $store.tenant "-user" $store.user }}
  {{- if $value }}{{ $args = append $args (printf "--prometheus%s=%s" $flag $value) }}{{ end }}
{{- end }}
{{- $keys := dict "token-file" $store.tokenKey "password-file" $store.passwordKey
    "certificate-authority" $store.certificateAuthorityKey
    "client-certificate" $store.clientCertificateKey "client-key" $store.clientKeyKey }}
{{- range $flag, $key := $keys }}
  {{- if $key }}
    {{- $_ := required "a key under prometheus needs prometheus.existingSecret" $store.existingSecret }}
    {{- $_ := required "credentials for Prometheus need prometheus.url" $store.url }}
    {{- $args = append $args (printf "--prometheus-%s=/etc/gpuplan/prometheus/%s" $flag $key) }}
  {{- end }}
{{- end }}
{{- if and $store.existingSecret (not (values $keys | compact)) }}
  {{- fail "prometheus.existingSecret needs a key, such as prometheus.tokenKey" }}
{{- end }}
{{- if ne (empty $store.user) (empty $store.passwordKey) }}
  {{- fail "prometheus.user and prometheus.passwordKey go together" }}
{{- end }}
{{- concat $args .Values.extraArgs | toYaml }}
{{- end }}
