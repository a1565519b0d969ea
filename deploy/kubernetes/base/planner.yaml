apiVersion: apps/v1
kind: Deployment
metadata:
  name: planner
  labels: { component: planner }
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { component: planner }
  template:
    metadata:
      labels: { component: planner }
    spec:
      # SIGTERM starts a drain: no new tasks, and ASKQ_DRAIN_TIMEOUT for those in hand.
      terminationGracePeriodSeconds: 70
      containers:
        - name: planner
          image: askq
          args: [askq-planner]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - { name: ASKQ_HOME, value: /tmp/askq }
            - { name: ASKQ_DRAIN_TIMEOUT, value: "60" }
            - { name: ASKQ_CREDENTIALS, value: /secrets/credentials.json }
            - { name: ASKQ_LLM_KEY_FILE, value: /secrets/llm-key }
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 1Gi }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
      volumes:
        - name: secrets
          secret: { secretName: planner, defaultMode: 0440 }
