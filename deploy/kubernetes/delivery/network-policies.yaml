# Mail servers and webhooks may be anywhere but on link-local addresses. Narrow this to your own.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: courier
  namespace: askq
spec:
  podSelector:
    matchLabels: { component: courier }
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: { component: broker }
      ports:
        - { port: 7420 }
    - to:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: kube-system }
      ports:
        - { port: 53, protocol: UDP }
        - { port: 53, protocol: TCP }
    - to:
        - ipBlock: { cidr: 0.0.0.0/0, except: [169.254.0.0/16] }
      ports:
        - { port: 443 }
        - { port: 465 }
        - { port: 587 }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: courier-to-broker
  namespace: askq
spec:
  podSelector:
    matchLabels: { component: broker }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { component: courier }
      ports:
        - { port: 7420 }
