apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: broker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { role: broker }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: planner
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { role: planner }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: executor
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { role: executor }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sandbox
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { role: sandbox }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { role: gateway }
