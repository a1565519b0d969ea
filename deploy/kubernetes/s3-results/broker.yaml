apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: broker
  namespace: askq
spec:
  template:
    spec:
      containers:
        - name: broker
          env:
            # Name your own bucket. For a service other than Amazon's, add ASKQ_S3_ENDPOINT.
            - { name: ASKQ_RESULT_STORE, value: "s3://BUCKET/askq" }
            - { name: ASKQ_S3_REGION, value: us-east-1 }
            - { name: ASKQ_S3_ACCESS_KEY_FILE, value: /secrets/s3-access-key }
            - { name: ASKQ_S3_SECRET_KEY_FILE, value: /secrets/s3-secret-key }
