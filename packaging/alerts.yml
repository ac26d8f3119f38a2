# Example alerts on the metrics of `kwork serve`. Fit the thresholds to your machines.
groups:
  - name: kwork
    rules:
      - alert: KworkInterruptStorm
        expr: sum by (instance, class, name) (rate(kwork_work_cpu_seconds_total{class=~"irq|softirq"}[5m])) > 0.5
        for: 10m
        annotations:
          summary: "{{ $labels.name }} takes {{ $value | humanizePercentage }} of a CPU on {{ $labels.instance }}"

      - alert: KworkTasksWaitLong
        expr: |
          histogram_quantile(0.99, sum by (instance, cgroup, le) (rate(kwork_runqueue_latency_seconds_bucket[5m]))) > 0.02
          and sum by (instance, cgroup) (rate(kwork_runqueue_latency_seconds_count[5m])) > 1
        for: 10m
        annotations:
          summary: "1% of the waits in {{ $labels.cgroup }} on {{ $labels.instance }} take over 20 ms"

      - alert: KworkNoisyNeighbour
        expr: |
          sum by (instance, cgroup, culprit) (rate(kwork_blame_seconds_total{class="task"}[5m])) > 0.2
          unless label_replace(sum by (instance, cgroup) (kwork_blame_seconds_total), "culprit", "$1", "cgroup", "(.*)")
        for: 10m
        annotations:
          summary: "{{ $labels.culprit }} makes {{ $labels.cgroup }} wait on {{ $labels.instance }}"

      - alert: KworkThrottled
        expr: sum by (instance, cgroup, culprit) (rate(kwork_blame_seconds_total{class="throttled"}[5m])) > 0.1
        for: 10m
        annotations:
          summary: "The CPU quota of {{ $labels.culprit }} holds back {{ $labels.cgroup }} on {{ $labels.instance }}"

      - alert: KworkTableFull
        expr: increase(kwork_lost_total{cause=~".*_table"}[10m]) > 0
        annotations:
          summary: "kwork's {{ $labels.cause }} is too small on {{ $labels.instance }}"
