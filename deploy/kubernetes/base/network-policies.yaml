apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-by-default
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
# The only policy that lets a sandbox out.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: peers-to-broker
spec:
  podSelector:
    matchExpressions:
      - { key: component, operator: In, values: [planner, executor, sandbox, gateway] }
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: { component: broker }
      ports:
        - { port: 7420 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: broker
spec:
  podSelector:
    matchLabels: { component: broker }
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchExpressions:
              - { key: component, operator: In, values: [planner, executor, sandbox, gateway] }
      ports:
        - { port: 7420 }
  egress:
    - to:
        - podSelector:
            matchLabels: { component: redis }
      ports:
        - { port: 6379 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: redis
spec:
  podSelector:
    matchLabels: { component: redis }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { component: broker }
      ports:
        - { port: 6379 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
spec:
  podSelector:
    matchLabels: { component: gateway }
  policyTypes: [Ingress]
  ingress:
    - ports:
        - { port: 7480 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: dns
spec:
  podSelector:
    matchExpressions:
      - { key: component, operator: In, values: [broker, planner, executor, gateway] }
  policyTypes: [Egress]
  egress:
    - ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
---
# Models and databases may be anywhere but on link-local addresses, where a cloud hands out the
# node's credentials. Narrow this to your own.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: models-and-databases
spec:
  podSelector:
    matchExpressions:
      - { key: component, operator: In, values: [planner, executor] }
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector: {}
        - ipBlock: { cidr: 0.0.0.0/0, except: [169.254.0.0/16] }
