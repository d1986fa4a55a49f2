# Judges each day's counts, and pushes the result to a Pushgateway for alerts.yaml.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: rocserve-monitor
spec:
  schedule: "30 0 * * *"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 1800
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
          containers:
            - name: monitor
              image: registry.example.com/rocserve:0.2.0
              env:
                - {name: PROMETHEUS, value: "http://prometheus.monitoring:9090"}
                - {name: PUSHGATEWAY, value: "http://pushgateway.monitoring:9091"}
                - {name: REFERENCE_UNTIL, value: "2026-03-01"}
                # At each midnight, what the counters gain in the next day. A new series gains all that it has.
                - name: QUERY
                  value: >-
                    sum by (label, score) (
                    max_over_time(model_outcomes_total{arm="stable"}[1d] offset -1d)
                    - max_over_time(model_outcomes_total{arm="stable"}[1d])
                    or max_over_time(model_outcomes_total{arm="stable"}[1d] offset -1d)
                    )[90d:1d]
              # An alarm makes rocserve exit with 3. The job fails only if there is no result to push.
              command:
                - sh
                - -ec
                - |
                  rocserve monitor "$PROMETHEUS/api/v1/query?query=$QUERY" times=time counts=value \
                    reference_until="$REFERENCE_UNTIL" as_of=now --output "$TMPDIR/monitor.prom" ||
                    test -s "$TMPDIR/monitor.prom"
                  python -c 'import sys; from urllib.request import Request, urlopen
                  urlopen(Request(sys.argv[1], sys.stdin.buffer.read(), method="PUT"), timeout=60)' \
                    "$PUSHGATEWAY/metrics/job/rocserve-monitor" < "$TMPDIR/monitor.prom"
              resources:
                requests: {cpu: 500m, memory: 1Gi}
                limits: {memory: 1Gi}
              securityContext:
                {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
