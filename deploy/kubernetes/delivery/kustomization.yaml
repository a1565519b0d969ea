# Adds the courier, which sends mail and calls webhooks. Add it to the `components` of a
# kustomization, fill in the lists below, and put the mail server's URL in smtp-url in the folder
# that ../secrets reads. For webhooks alone, leave that file empty.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - courier.yaml
  - network-policies.yaml

configMapGenerator:
  - name: settings
    namespace: askq
    behavior: merge
    literals:
      - ASKQ_MAIL_DOMAINS=example.com
      - ASKQ_MAIL_FROM=askq@example.com
      - ASKQ_WEBHOOK_HOSTS=https://hooks.example.com
