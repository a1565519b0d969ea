# One durable Redis. For a store that outlives a node, point redis-url at Sentinel instead.
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector: { component: redis }
  ports:
    - { name: redis, port: 6379 }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
  labels: { component: redis }
spec:
  serviceName: redis
  selector:
    matchLabels: { component: redis }
  template:
    metadata:
      labels: { component: redis }
    spec:
      containers:
        - name: redis
          image: askq
          args:
            - redis-server
            - /secrets/redis.conf
            - --dir
            - /data
            - --save
            - ""
            - --appendonly
            - "yes"
            - --appendfsync
            - always
            - --maxmemory
            - 2gb
            - --maxmemory-policy
            - noeviction
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            tcpSocket: { port: redis }
          resources:
            requests: { cpu: 250m, memory: 2Gi }
            limits: { memory: 4Gi }
          volumeMounts:
            - { name: secrets, mountPath: /secrets, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - name: secrets
          secret: { secretName: redis, defaultMode: 0440 }
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
