apiVersion: apps/v1
kind: Deployment
metadata:
  name: rocserve
spec:
  # No `replicas`: the autoscaler owns that number.
  selector:
    matchLabels: {app.kubernetes.io/name: rocserve}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: rocserve}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8000"
    spec:
      automountServiceAccountToken: false
      # Service links would set ROCSERVE_PORT=tcp://..., because the Service is named rocserve.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 75
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: rocserve}
      containers:
        - name: rocserve
          image: rocserve
          ports:
            - {name: http, containerPort: 8000}
          env:
            - {name: ROCSERVE_ROOT_PATH, value: /rocserve}
            # Pod addresses change. The NetworkPolicy below is what keeps other callers out.
            - {name: ROCSERVE_TRUSTED_PROXIES, value: "*"}
            # Keep serving until the Service has stopped sending requests here.
            - {name: ROCSERVE_DRAIN_SECONDS, value: "10"}
          resources:
            # The service derives its memory budget from the limit. Exceeding the limit kills the whole container.
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: rocserve
spec:
  selector: {app.kubernetes.io/name: rocserve}
  ports:
    - {name: http, port: 8000, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: rocserve
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: rocserve}
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rocserve
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: rocserve}
---
# The service has no authentication, so only the gateway and Prometheus may reach it. It needs no egress.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: rocserve
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: rocserve}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: rocserve-gateway}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - port: http
