# Krawl with its own PostgreSQL and Meilisearch. Settings go in .env beside this file;
# docs/operating.md has the steps.
name: krawl

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: { max-size: 10m, max-file: "3" }

x-krawl: &krawl
  <<: *service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  env_file:
    - { path: .env, required: false }
  environment:
    KRAWL_DATABASE_URL: postgres://krawl:${POSTGRES_PASSWORD:?set it in .env}@postgres/krawl
    KRAWL_MEILI_URL: http://meilisearch:7700
    KRAWL_MEILI_KEY: ${MEILI_MASTER_KEY:?set it in .env}
  # Workers share both, so skills are installed and models are downloaded once.
  volumes:
    - data:/var/lib/krawl
    - cache:/var/cache/krawl
  networks: [default, servers]
  depends_on:
    postgres: { condition: service_healthy }
    # Search falls back on Postgres, so Krawl need not wait for it.
    meilisearch: { condition: service_started }
  # Krawl's sandbox needs no capability.
  cap_drop: [ALL]
  read_only: true
  tmpfs: [/tmp]
  # Time to hand back its jobs.
  stop_grace_period: 1m

services:
  krawl:
    <<: *krawl
    ports: ["127.0.0.1:8484:8484"]

  worker:
    <<: *krawl
    profiles: [worker]
    # The image's health check needs it to listen.
    command: [worker, --listen, "0.0.0.0:8484"]

  postgres:
    <<: *service
    image: pgvector/pgvector:pg18-trixie
    environment:
      POSTGRES_USER: krawl
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    # Failed statements and their details hold what people saved.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    # From version 18 on, the image keeps its data here and not in a `data` folder below.
    volumes: ["postgres:/var/lib/postgresql"]
    networks: [servers]
    # Parallel queries and index builds outgrow the default of 64 MB.
    shm_size: 256mb
    stop_grace_period: 1m
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=krawl]
      interval: 10s
      timeout: 5s
      start_period: 2m

  meilisearch:
    <<: *service
    # An exact version, since its files are tied to the one that wrote them.
    image: getmeili/meilisearch:v1.53.2
    environment:
      MEILI_ENV: production
      MEILI_MASTER_KEY: ${MEILI_MASTER_KEY:?set it in .env}
      MEILI_NO_ANALYTICS: "true"
      # At the default level it logs every request.
      MEILI_LOG_LEVEL: WARN
      MEILI_MAX_INDEXING_MEMORY: 256MiB
    volumes: ["meilisearch:/meili_data"]
    networks: [servers]
    cap_drop: [ALL]
    healthcheck:
      test: [CMD, curl, --fail, --silent, --noproxy, "*", "http://127.0.0.1:7700/health"]
      interval: 10s
      timeout: 5s
      start_period: 1m

networks:
  servers:
    internal: true

volumes:
  cache:
  data:
  meilisearch:
  postgres:
