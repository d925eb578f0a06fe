image:
  # A placeholder: no image is published. Build the Dockerfile, push it, and name it here.
  repository: registry.example.invalid/gpuplan
  # By default the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Replicas share nothing, and each reads the cluster.
replicas: 1
# The time between readings.
refresh: 1m
# The most history to hold. Keep it well under the memory limit.
historyCache: 256Mi

listen:
  # "[::]" in an IPv6 cluster.
  address: 0.0.0.0
  port: 8477
  # Names by which it is reached, such as an Ingress's. Those of the Service are added.
  hosts: []

auth:
  # A Secret of yours. Without one a token is generated, and kept across upgrades.
  existingSecret: ""
  # Its key: a token on each line, and after it any namespaces that it is limited to.
  key: token

prometheus:
  # Empty to discover one in the cluster, or "none". Credentials need a URL.
  url: ""
  # LABEL=VALUE, of this cluster in a shared store. By default it is inferred.
  selector: ""
  tenant: ""
  # For basic auth, with passwordKey.
  user: ""
  # A Secret of yours, and which of its keys hold what.
  existingSecret: ""
  tokenKey: ""
  passwordKey: ""
  certificateAuthorityKey: ""
  clientCertificateKey: ""
  clientKeyKey: ""

# gpuplan's configuration file: prices, teams, thresholds. It goes into a ConfigMap, so put no credential here.
config: {}

# More flags for `serve`, and what they need.
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

serviceAccount:
  create: true
  # By default the release's.
  name: ""
  annotations: {}

rbac:
  create: true
  # For custom kinds that own GPU pods. A warning names any that is missing. For example:
  #   - {apiGroups: [kubeflow.org], resources: [notebooks], verbs: [list]}
  extraRules: []

service:
  type: ClusterIP
  port: 8477
  annotations: {}

# These two need the Prometheus Operator. Give the labels that your Prometheus selects by.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 1m
  # A scrape may have to wait for a forecast.
  scrapeTimeout: 50s
  # The label `cluster` is "in-cluster". For a store that several clusters write to, replace it:
  #   - {sourceLabels: [cluster], regex: in-cluster, targetLabel: cluster, replacement: prod-east}
  metricRelabelings: []
  # If auth.key holds more than one bare token: another key of that Secret, with one that is not limited.
  tokenKey: ""

prometheusRule:
  enabled: false
  labels: {}
  staleAfterSeconds: 900
  queueWaitSeconds: 14400
  # The names of alerts to leave out.
  disabled: []

# A ConfigMap for Grafana's dashboard sidecar.
grafanaDashboard:
  enabled: false
  labels:
    grafana_dashboard: "1"

resources:
  requests: {cpu: 100m, memory: 256Mi}
  limits: {memory: 1Gi}

# Set runAsUser and runAsGroup to null where the platform assigns them, as OpenShift does.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
