# docker compose up, with --profile postgres, prometheus or langfuse for more. Ports are published
# on loopback only, and the passwords here are for a trial on one machine: override them in .env.
name: askq

services:
  askq:
    build: ../..
    image: askq
    restart: unless-stopped
    ports: ["127.0.0.1:7860:7860"]
    env_file:
      - { path: .env, required: false }
    # Redis and large results share this volume. For S3, set ASKQ_RESULT_STORE and ASKQ_S3_* in .env.
    volumes: ["askq:/data"]
    tmpfs: [/tmp]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 45s

  postgres:
    profiles: [postgres]
    image: postgres:17
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-trial}
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]

  prometheus:
    profiles: [prometheus]
    image: prom/prometheus:v2.53.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["../monitoring:/etc/prometheus:ro", "prometheus:/prometheus"]

  langfuse:
    profiles: [langfuse]
    image: langfuse/langfuse:3
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    depends_on: &langfuse-stores
      [langfuse-postgres, langfuse-clickhouse, langfuse-redis, langfuse-minio]
    environment: &langfuse-settings
      DATABASE_URL: postgresql://postgres:${LANGFUSE_PASSWORD:-trial-only}@langfuse-postgres/postgres
      CLICKHOUSE_URL: http://langfuse-clickhouse:8123
      CLICKHOUSE_MIGRATION_URL: clickhouse://langfuse-clickhouse:9000
      CLICKHOUSE_USER: langfuse
      CLICKHOUSE_PASSWORD: &langfuse-password ${LANGFUSE_PASSWORD:-trial-only}
      CLICKHOUSE_CLUSTER_ENABLED: "false"
      REDIS_CONNECTION_STRING: redis://langfuse-redis:6379
      LANGFUSE_S3_EVENT_UPLOAD_ENDPOINT: http://langfuse-minio:9000
      LANGFUSE_S3_EVENT_UPLOAD_BUCKET: events
      LANGFUSE_S3_EVENT_UPLOAD_REGION: auto
      LANGFUSE_S3_EVENT_UPLOAD_FORCE_PATH_STYLE: "true"
      LANGFUSE_S3_EVENT_UPLOAD_ACCESS_KEY_ID: langfuse
      LANGFUSE_S3_EVENT_UPLOAD_SECRET_ACCESS_KEY: *langfuse-password
      NEXTAUTH_URL: http://localhost:3000
      NEXTAUTH_SECRET: *langfuse-password
      SALT: *langfuse-password
      TELEMETRY_ENABLED: "false"

  langfuse-worker:
    profiles: [langfuse]
    image: langfuse/langfuse-worker:3
    restart: unless-stopped
    depends_on: *langfuse-stores
    environment: *langfuse-settings

  langfuse-postgres:
    profiles: [langfuse]
    image: postgres:17
    environment:
      POSTGRES_PASSWORD: *langfuse-password
    volumes: ["langfuse-postgres:/var/lib/postgresql/data"]

  langfuse-clickhouse:
    profiles: [langfuse]
    image: clickhouse/clickhouse-server:24.8
    environment:
      CLICKHOUSE_USER: langfuse
      CLICKHOUSE_PASSWORD: *langfuse-password
    volumes: ["langfuse-clickhouse:/var/lib/clickhouse"]

  langfuse-redis:
    profiles: [langfuse]
    image: redis:7

  langfuse-minio:
    profiles: [langfuse]
    image: chainguard/minio
    # A folder is a bucket.
    entrypoint: [sh, -c, "mkdir -p /data/events && exec minio server /data"]
    environment:
      MINIO_ROOT_USER: langfuse
      MINIO_ROOT_PASSWORD: *langfuse-password
    volumes: ["langfuse-minio:/data"]

volumes:
  askq:
  postgres:
  prometheus:
  langfuse-postgres:
  langfuse-clickhouse:
  langfuse-minio:
