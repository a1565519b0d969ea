apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: askq

resources:
  - namespace.yaml
  - redis.yaml
  - broker.yaml
  - planner.yaml
  - executor.yaml
  - sandbox.yaml
  - gateway.yaml
  - disruption-budgets.yaml
  - network-policies.yaml

# Settings for every role. Secrets come from ../secrets.
configMapGenerator:
  - name: settings
    literals:
      - ASKQ_BROKER=tcp://broker-0:7420,tcp://broker-1:7420

patches:
  - path: hardening.yaml
    target:
      kind: Deployment|StatefulSet
  - path: liveness.yaml
    target:
      labelSelector: component in (broker, planner, executor, sandbox)
      kind: Deployment|StatefulSet
