# Add this file to Prometheus's `rule_files`. The monitor has already waited for evidence, so the rules need no `for`.
groups:
  - name: rocserve
    rules:
      - alert: ModelAlarm
        expr: rocserve_alarm{section="monitor"} == 1
        annotations:
          summary: "The model's monitor reports: {{ $labels.kind }}."
      # A Pushgateway keeps the last result for ever, so a job that has stopped would look healthy.
      - alert: ModelNotJudged
        expr: >-
          time() - rocserve_judged_period_start_timestamp_seconds{section="monitor"} > 3 * 86400
          or absent_over_time(rocserve_judged_period_start_timestamp_seconds{section="monitor"}[2d])
        annotations:
          summary: The model's monitor has judged no recent day. Check its job, and that labels arrive.
