apiVersion: apps/v1
kind: Deployment
metadata:
  name: courier
  namespace: askq
  labels: { component: courier }
spec:
  replicas: 1
  selector:
    matchLabels: { component: courier }
  template:
    metadata:
      labels: { component: courier }
    spec:
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: courier
          image: askq
          args: [askq-courier]
          envFrom:
            - configMapRef: { name: settings }
          env:
            - { name: ASKQ_HOME, value: /tmp/askq }
            - { name: ASKQ_DRAIN_TIMEOUT, value: "35" }
            - { name: ASKQ_CREDENTIALS, value: /secrets/credentials.json }
            - { name: ASKQ_SMTP_URL_FILE, value: /secrets/smtp-url }
            - { name: ASKQ_ALIVE_FILE, value: /tmp/alive }
          livenessProbe:
            exec:
              command: [sh, -c, 'find /tmp/alive -newermt "30 seconds ago" | grep -q .']
            initialDelaySeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          resources:
            requests: { cpu: 50m, memory: 64Mi }
            limits: { memory: 2Gi }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: secrets
          secret: { secretName: courier, defaultMode: 0440 }
        - name: tmp
          emptyDir: { sizeLimit: 16Mi }
