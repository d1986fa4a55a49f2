# Succeeds once the canary is shown to be no worse. Fails once it is shown to be worse, or at the deadline.
apiVersion: batch/v1
kind: Job
metadata:
  name: rocserve-canary
spec:
  # A retry would give a canary that has failed a second chance.
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: canary
          image: registry.example.com/rocserve:0.2.0
          env:
            - {name: PROMETHEUS, value: "http://prometheus.monitoring:9090"}
            - {name: ROLLOUT, value: v2}
          args:
            - compare
            # The range must be longer than the rollout, so that every look has all rows so far.
            - >-
              $(PROMETHEUS)/api/v1/query?query=sum by (arm, label, score)
              (max_over_time(model_outcomes_total{rollout="$(ROLLOUT)"}[7d]))
            - arms=arm
            - counts=value
            - binned=true
            - baseline=stable
            - decide_on=auc
            - margin=0.02
            - sequential=true
            - --poll=60
            - --deadline=86400
          resources:
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 512Mi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
