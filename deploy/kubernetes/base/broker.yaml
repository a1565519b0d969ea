# Two brokers: one holds the lease in Redis and the other stands by. Peers try both, so each has a
# Service of its own.
apiVersion: v1
kind: Service
metadata:
  name: broker-0
spec:
  selector: { statefulset.kubernetes.io/pod-name: broker-0 }
  ports:
    - { name: curve, port: 7420 }
---
apiVersion: v1
kind: Service
metadata:
  name: broker-1
spec:
  selector: { statefulset.kubernetes.io/pod-name: broker-1 }
  ports:
    - { name: curve, port: 7420 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: broker
  labels: { component: broker }
spec:
  serviceName: broker
  replicas: 2
  podManagementPolicy: Parallel
  minReadySeconds: 10
  selector:
    matchLabels: { component: broker }
  template:
    metadata:
      labels: { component: broker }
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { component: broker }
      containers:
        - name: broker
          image: askq
          args: [askq-broker]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - { name: ASKQ_HOME, value: /data }
            - { name: ASKQ_LISTEN, value: "tcp://0.0.0.0:7420" }
            - { name: ASKQ_CURVE_DIR, value: /curve }
            - { name: ASKQ_REDIS_URL_FILE, value: /secrets/redis-url }
            - { name: ASKQ_OWNER_KEY_FILE, value: /secrets/owner-key }
            - { name: ASKQ_GATEWAY_KEY_FILE, value: /secrets/gateway-key }
          ports:
            - { name: curve, containerPort: 7420 }
          readinessProbe:
            tcpSocket: { port: curve }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 3Gi }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
            - { name: curve, mountPath: /curve, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - name: secrets
          secret: { secretName: broker, defaultMode: 0440 }
        - name: curve
          secret: { secretName: broker-curve, defaultMode: 0440 }
  # For the audit log and the list of revoked keys. Everything else is in Redis, or the result store.
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 2Gi }
