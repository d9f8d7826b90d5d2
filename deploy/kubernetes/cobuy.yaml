# cobuy beside a Kafka and a Redis that you already run. docs/deploying.md shows the Secret.
apiVersion: v1
kind: ConfigMap
metadata:
  name: cobuy
data:
  COBUY_KAFKA: kafka:9092
  COBUY_TOPIC: purchases
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cobuy
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: cobuy
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      # Service links would add COBUY_* variables, which is where settings are read from.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: *labels }
      containers:
        - name: cobuy
          # Build deploy/Dockerfile, push it, and name it here.
          image: registry.example/cobuy:0.1.0
          envFrom:
            - configMapRef: { name: cobuy }
            - secretRef: { name: cobuy }
          ports:
            - { name: http, containerPort: 8480 }
          # Allows three minutes, because a new pod compiles the kernels.
          startupProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 3
            timeoutSeconds: 3
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /health/live, port: http }
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /health/ready, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          resources:
            requests: { cpu: "1", memory: 2Gi }
            # Mining and tuning peak near 4 GB at the default --max-orders; see docs/sizing.md.
            limits: { memory: 6Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: kernels, mountPath: /var/cache/cobuy }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: kernels, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: cobuy
spec:
  selector:
    app.kubernetes.io/name: cobuy
  ports:
    - { name: http, port: 8480, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: cobuy
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: cobuy
