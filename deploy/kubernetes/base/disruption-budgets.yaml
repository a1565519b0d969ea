apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: broker
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { component: broker }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: planner
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { component: planner }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: executor
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { component: executor }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: sandbox
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { component: sandbox }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gateway
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { component: gateway }
