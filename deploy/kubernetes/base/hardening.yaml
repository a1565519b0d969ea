# What every pod shares.
- op: add
  path: /spec/template/spec/automountServiceAccountToken
  value: false
- op: add
  path: /spec/template/spec/securityContext
  value:
    runAsNonRoot: true
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 1000
    seccompProfile: { type: RuntimeDefault }
- op: add
  path: /spec/template/spec/containers/0/securityContext
  value:
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: { drop: [ALL] }
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: { name: tmp, mountPath: /tmp }
- op: add
  path: /spec/template/spec/volumes/-
  value: { name: tmp, emptyDir: { sizeLimit: 10Gi } }
