# The broker and the workers have no HTTP port. Each touches a file while its loop runs.
- op: add
  path: /spec/template/spec/containers/0/env/-
  value: { name: ASKQ_ALIVE_FILE, value: /tmp/alive }
- op: add
  path: /spec/template/spec/containers/0/startupProbe
  value:
    exec:
      command: [test, -e, /tmp/alive]
    periodSeconds: 2
    failureThreshold: 60
- op: add
  path: /spec/template/spec/containers/0/livenessProbe
  value:
    exec:
      command: [sh, -c, 'find /tmp/alive -newermt "30 seconds ago" | grep -q .']
    periodSeconds: 10
    timeoutSeconds: 5
