apiVersion: v1
kind: Service
metadata:
  name: gateway
spec:
  selector: { component: gateway }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gateway
  labels: { component: gateway }
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0 }
  selector:
    matchLabels: { component: gateway }
  template:
    metadata:
      # Prometheus may copy these onto the metrics, where a `role` would displace their own.
      labels: { component: gateway }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "7480"
    spec:
      terminationGracePeriodSeconds: 45
      containers:
        - name: gateway
          image: askq
          args: [askq-gateway]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - { name: ASKQ_HOME, value: /tmp/askq }
            - { name: ASKQ_HTTP, value: "0.0.0.0:7480" }
            - { name: ASKQ_HTTP_DRAIN, value: "30" }
            # Saved plans and queries still work while another role is missing.
            - { name: ASKQ_READY_ROLES, value: executor }
            - { name: ASKQ_CREDENTIALS, value: /secrets/credentials.json }
            - { name: ASKQ_GATEWAY_KEY_FILE, value: /secrets/gateway-key }
          ports:
            - { name: http, containerPort: 7480 }
          livenessProbe:
            httpGet: { path: /healthz, port: http }
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          # The Service must stop sending requests before the port closes.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 1Gi }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
      volumes:
        - name: secrets
          secret: { secretName: gateway, defaultMode: 0440 }
