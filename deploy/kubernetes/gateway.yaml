apiVersion: apps/v1
kind: Deployment
metadata:
  name: rocserve-gateway
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: rocserve-gateway}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: rocserve-gateway}
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 75
      securityContext:
        runAsNonRoot: true
        runAsUser: 101
        runAsGroup: 101
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: rocserve-gateway}
      containers:
        - name: nginx
          image: nginx:stable-alpine
          command: [nginx, -p, /tmp, -e, stderr, -c, /etc/gateway/nginx.conf]
          ports:
            - {name: http, containerPort: 8080}
          resources:
            # The limit fits the 16 concurrent large bodies that nginx.conf allows.
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1536Mi}
          livenessProbe:
            httpGet: {path: /health, port: http}
          readinessProbe:
            httpGet: {path: /health, port: http}
            periodSeconds: 5
          lifecycle:
            # After this pause, the image's stop signal, SIGQUIT, lets requests in flight finish.
            preStop:
              sleep: {seconds: 5}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: configuration, mountPath: /etc/gateway, readOnly: true}
            - {name: scratch, mountPath: /tmp}
      volumes:
        - name: configuration
          projected:
            sources:
              - configMap: {name: rocserve-gateway}
              # Not shipped. The pod does not start until you create it.
              - secret: {name: rocserve-api-keys}
        - name: scratch
          emptyDir: {medium: Memory}
---
apiVersion: v1
kind: Service
metadata:
  name: rocserve-gateway
spec:
  selector: {app.kubernetes.io/name: rocserve-gateway}
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rocserve-gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: rocserve-gateway}
