apiVersion: apps/v1
kind: Deployment
metadata:
  name: sandbox
  labels: { component: sandbox }
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { component: sandbox }
  template:
    metadata:
      labels: { component: sandbox }
    spec:
      # SIGTERM starts a drain: no new tasks, and ASKQ_DRAIN_TIMEOUT for those in hand.
      terminationGracePeriodSeconds: 70
      containers:
        - name: sandbox
          image: askq
          args: [askq-sandbox]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - { name: ASKQ_HOME, value: /tmp/askq }
            - { name: ASKQ_DRAIN_TIMEOUT, value: "60" }
            - { name: ASKQ_CREDENTIALS, value: /secrets/credentials.json }
            # Kubernetes fills in the addresses, so that this role needs no DNS.
            - name: ASKQ_BROKER
              value: tcp://$(BROKER_0_SERVICE_HOST):7420,tcp://$(BROKER_1_SERVICE_HOST):7420
          resources:
            requests: { cpu: 500m, memory: 1Gi }
            limits: { memory: 9Gi }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
      volumes:
        - name: secrets
          secret: { secretName: sandbox, defaultMode: 0440 }
