# Prometheus rules over gpuplan's own /metrics. The chart reads this file, and replaces the job and the two limits.
groups:
  - name: gpuplan
    rules:
      - alert: GpuplanDown
        expr: absent(up{job="gpuplan"} == 1)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No gpuplan can be scraped
          description: Its other alerts cannot fire. A pod that has read no cluster is not ready; its log says why.
      - alert: GpuplanClusterUnread
        expr: max by (cluster) (gpuplan_cluster_up{job="gpuplan"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: gpuplan cannot read {{ $labels.cluster }}
          description: "`gpuplan doctor` says what fails, and the fix."
      - alert: GpuplanDataStale
        expr: time() - max(gpuplan_data_timestamp_seconds{job="gpuplan"}) > 900
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: gpuplan's data is {{ $value | humanizeDuration }} old
          description: A reading hangs or keeps failing. The pod's log says which.
      - alert: GpuplanGpusInError
        expr: max by (cluster, model) (gpuplan_gpus{job="gpuplan", state="error"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} of the {{ $labels.model }} GPUs in {{ $labels.cluster }} are faulty or lost"
          description: "`gpuplan inventory --state error` gives the cause."
      - alert: GpuplanPoolPastLimit
        expr: max by (cluster, pool) (gpuplan_pool_risk{job="gpuplan"}) == 3
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pool }} in {{ $labels.cluster }} is past a limit now"
          description: "`gpuplan forecast` names the limit, and what would help."
      - alert: GpuplanPoolAtRisk
        expr: max by (cluster, pool) (gpuplan_pool_risk{job="gpuplan"}) == 2
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pool }} in {{ $labels.cluster }} breaks within 30% of growth"
          description: "`gpuplan forecast` names the limit, and what would help."
      - alert: GpuplanHolderIdle
        expr: max by (cluster, namespace, workload, team) (gpuplan_idle_holder_gpus{job="gpuplan"}) > 0
        for: 5m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.workload }} in {{ $labels.namespace }} leaves {{ $value }} GPUs idle"
          description: "`gpuplan waste -n {{ $labels.namespace }}` gives the cost."
      - alert: GpuplanQueueWaitLong
        expr: max by (cluster, kind, queue) (gpuplan_queue_longest_wait_seconds{job="gpuplan", kind!="Cohort"}) > 14400
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A job has waited {{ $value | humanizeDuration }} in {{ $labels.queue }}
          description: "`gpuplan quota` lists the waiting jobs, and `gpuplan explain` says what would start one."
