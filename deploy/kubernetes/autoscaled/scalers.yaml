# Each role gets enough pods for the tasks in hand and those that a new worker could take. Tasks
# that wait for a source's ceiling or a provider's backoff are not counted: more pods would not help.
# A threshold is three quarters of a pod's slots. Every gateway reports the same figures, hence max.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: planner
spec:
  scaleTargetRef: { name: planner }
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: >-
          max(askq_queue_runnable{role="planner"})
          + max(askq_worker_slots_busy{role="planner"})
        threshold: "384"
        ignoreNullValues: "false"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: executor
spec:
  scaleTargetRef: { name: executor }
  minReplicaCount: 1
  maxReplicaCount: 20
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: >-
          max(askq_queue_runnable{role="executor"})
          + max(askq_worker_slots_busy{role="executor"})
        threshold: "3"
        ignoreNullValues: "false"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: sandbox
spec:
  scaleTargetRef: { name: sandbox }
  minReplicaCount: 1
  maxReplicaCount: 20
  triggers:
    - type: prometheus
      metadata:
        serverAddress: http://prometheus.monitoring:9090
        query: >-
          max(askq_queue_runnable{role="sandbox"})
          + max(askq_worker_slots_busy{role="sandbox"})
        threshold: "3"
        ignoreNullValues: "false"
