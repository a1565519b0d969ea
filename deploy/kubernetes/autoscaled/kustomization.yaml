# The base, with KEDA scaling each worker role. It needs KEDA, and a Prometheus that scrapes the
# gateway.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: askq

resources:
  - ../base
  - scalers.yaml

patches:
  # Otherwise each apply would undo KEDA's count.
  - target:
      kind: Deployment
      name: planner|executor|sandbox
    patch: |
      - { op: remove, path: /spec/replicas }
