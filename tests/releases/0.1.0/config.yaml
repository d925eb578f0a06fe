# Every key of the configuration. No cluster is named "elsewhere", so its store is never contacted.
teamLabel: team
teams:
  vision: {contact: "#vision-gpus"}
platformTeam: platform
timeZone: Europe/Berlin
currency: EUR
vcpuPerHour: 0.03
prices:
  - {name: owned, model: A100, cluster: research, nodeLabels: {kubernetes.io/arch: amd64}, perHour: 1.5}
thresholds:
  idleBelow: 5%
  idleFor: 30m
  longestGap: 3m
  utilizationLimit: 85%
clusters:
  elsewhere:
    prometheus:
      url: https://127.0.0.1:9/prometheus
      selector: cluster=elsewhere
      token: example
      tokenFile: token
      tokenCommand: echo example
      user: reader
      passwordFile: password
      clientCertificate: client.pem
      clientKey: client.key
      certificateAuthority: ca.pem
      insecureSkipTlsVerify: false
      sigv4Region: eu-west-1
      tenant: gpu
      headers: {X-Team: platform}
      qpsQuery: sum(rate(http_requests_total[5m]))
nodePools:
  - name: spare
    cluster: research
    nodeLabels: {pool: spare}
    maxNodes: 4
    allocatable: {cpu: 96, memory: 1000Gi, nvidia.com/gpu: 8}
    taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]
workloads:
  - {cluster: prod-eu-west, namespace: docs, name: ocr, role: serving, servedModel: ocr-v2, maxReplicas: 12}
  - {model: meta-llama/Llama-3.3-70B-Instruct, capacity: 18, growth: 50%}
  - name: completion
    loadTest: load-test.csv
    latencyTarget: {request: 5s, firstToken: 500ms, interToken: 30ms}
mute:
  - {rule: gpu-xid, subject: research/research-a100-6/gpu7}
