# Keeps large results in S3 and not in Redis. Add it to the `components` of a kustomization, and put
# the keys in s3-access-key and s3-secret-key in the folder that ../secrets reads.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - network-policy.yaml

patches:
  - path: broker.yaml
