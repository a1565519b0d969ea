# S3 may be anywhere but on link-local addresses. Narrow this to your own, and add its port if that
# is another.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: result-store
  namespace: askq
spec:
  podSelector:
    matchLabels: { component: broker }
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector: {}
        - ipBlock: { cidr: 0.0.0.0/0, except: [169.254.0.0/16] }
      ports:
        - { port: 443 }
