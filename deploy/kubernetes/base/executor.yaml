apiVersion: apps/v1
kind: Deployment
metadata:
  name: executor
  labels: { component: executor }
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { component: executor }
  template:
    metadata:
      labels: { component: executor }
    spec:
      # SIGTERM starts a drain: no new tasks, and ASKQ_DRAIN_TIMEOUT for those in hand.
      terminationGracePeriodSeconds: 70
      containers:
        - name: executor
          image: askq
          args: [askq-executor]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - { name: ASKQ_HOME, value: /tmp/askq }
            - { name: ASKQ_DRAIN_TIMEOUT, value: "60" }
            - { name: ASKQ_CREDENTIALS, value: /secrets/credentials.json }
            - { name: ASKQ_FERNET_KEYS_FILE, value: /secrets/fernet-keys }
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 4Gi }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
      volumes:
        - name: secrets
          secret: { secretName: executor, defaultMode: 0440 }
