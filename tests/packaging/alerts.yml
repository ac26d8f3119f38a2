rule_files: [../../packaging/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'kwork_work_cpu_seconds_total{instance="a",class="softirq",name="NET_RX"}', values: 0+45x20}
      - {series: 'kwork_work_cpu_seconds_total{instance="a",class="softirq",name="TIMER"}', values: 0+1x20}
      - {series: 'kwork_work_cpu_seconds_total{instance="a",class="workqueue",name="kcryptd"}', values: 0+59x20}
      - {series: 'kwork_runqueue_latency_seconds_bucket{instance="a",cgroup="/db",le="0.016777216"}', values: 0+900x20}
      - {series: 'kwork_runqueue_latency_seconds_bucket{instance="a",cgroup="/db",le="0.067108864"}', values: 0+1000x20}
      - {series: 'kwork_runqueue_latency_seconds_bucket{instance="a",cgroup="/db",le="+Inf"}', values: 0+1000x20}
      - {series: 'kwork_runqueue_latency_seconds_count{instance="a",cgroup="/db"}', values: 0+1000x20}
      - {series: 'kwork_runqueue_latency_seconds_bucket{instance="a",cgroup="/web",le="0.016777216"}', values: 0+1000x20}
      - {series: 'kwork_runqueue_latency_seconds_bucket{instance="a",cgroup="/web",le="+Inf"}', values: 0+1000x20}
      - {series: 'kwork_runqueue_latency_seconds_count{instance="a",cgroup="/web"}', values: 0+1000x20}
      - {series: 'kwork_blame_seconds_total{instance="a",cgroup="/db",class="task",culprit="/backup"}', values: 0+30x20}
      - {series: 'kwork_blame_seconds_total{instance="a",cgroup="/db",class="task",culprit="/db"}', values: 0+30x20}
      - {series: 'kwork_blame_seconds_total{instance="a",cgroup="/web",class="throttled",culprit="/web"}', values: 0+30x20}
      - {series: 'kwork_lost_total{instance="a",cause="task_table"}', values: 0x15 7x5}
      - {series: 'kwork_lost_total{instance="a",cause="early_work"}', values: 0x15 7x5}
    alert_rule_test:
      - {eval_time: 5m, alertname: KworkInterruptStorm, exp_alerts: []}
      - {eval_time: 15m, alertname: KworkTableFull, exp_alerts: []}
      - eval_time: 20m
        alertname: KworkInterruptStorm
        exp_alerts:
          - exp_labels: {instance: a, class: softirq, name: NET_RX}
            exp_annotations: {summary: NET_RX takes 75% of a CPU on a}
      - eval_time: 20m
        alertname: KworkTasksWaitLong
        exp_alerts:
          - exp_labels: {instance: a, cgroup: /db}
            exp_annotations: {summary: 1% of the waits in /db on a take over 20 ms}
      - eval_time: 20m
        alertname: KworkNoisyNeighbour
        exp_alerts:
          - exp_labels: {instance: a, cgroup: /db, culprit: /backup}
            exp_annotations: {summary: /backup makes /db wait on a}
      - eval_time: 20m
        alertname: KworkThrottled
        exp_alerts:
          - exp_labels: {instance: a, cgroup: /web, culprit: /web}
            exp_annotations: {summary: The CPU quota of /web holds back /web on a}
      - eval_time: 20m
        alertname: KworkTableFull
        exp_alerts:
          - exp_labels: {instance: a, cause: task_table}
            exp_annotations: {summary: kwork's task_table is too small on a}
