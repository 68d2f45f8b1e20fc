# slowwave for an application: PostgreSQL, Prefect, a worker for the nightly dreams, and the API.
# Run docker/passwords.sh first. docs/how-to/containers.md has the rest.
name: slowwave

x-confined: &confined
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-slowwave: &slowwave
  <<: *confined
  build: .
  networks: [default, database]
  env_file:
    - path: slowwave.env # Further settings, such as the editor's.
      required: false
  environment:
    SLOWWAVE_DATABASE_URL: postgresql://slowwave:${SLOWWAVE_DB_PASSWORD:?run docker/passwords.sh}@postgres:5432/slowwave
    PREFECT_API_URL: http://prefect:4217/api
    PREFECT_API_AUTH_STRING: slowwave:${PREFECT_PASSWORD:?run docker/passwords.sh}
  volumes:
    - models:/var/lib/slowwave/models
    # The cache is shared so that forgetting, in the API, also clears what a worker cached.
    - cache:/var/lib/slowwave/cache
  stop_grace_period: 90s # A dream finishes its current page first.

services:
  postgres:
    <<: *confined
    image: pgvector/pgvector:pg17
    user: postgres
    networks: [database]
    shm_size: 256mb # Building a vector index needs more than Docker's 64 MB.
    # By default a failed statement is logged with its values, which may be a user's words.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run docker/passwords.sh}
      SLOWWAVE_DB_PASSWORD: ${SLOWWAVE_DB_PASSWORD:?run docker/passwords.sh}
      PREFECT_DB_PASSWORD: ${PREFECT_DB_PASSWORD:?run docker/passwords.sh}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./docker/databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      # Over TCP, since the image's first start listens on its socket before the databases exist.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432"]
      interval: 5s
      start_period: 60s

  prefect:
    <<: *confined
    build: .
    networks: [default, database]
    command: [prefect, server, start, --host, 0.0.0.0, --port, "4217"]
    environment:
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect:${PREFECT_DB_PASSWORD:?run docker/passwords.sh}@postgres:5432/prefect
      PREFECT_SERVER_API_AUTH_STRING: slowwave:${PREFECT_PASSWORD:?run docker/passwords.sh}
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4217
      PREFECT_SERVER_ANALYTICS_ENABLED: "false"
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/slowwave/prefect-ui
    ports: ["127.0.0.1:4217:4217"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:4217/api/health')"]
      interval: 10s
      start_period: 180s

  # Creates the tables, the work pool and the one schedule that serves all workspaces, and then exits.
  setup:
    <<: *slowwave
    restart: "no"
    command:
      - sh
      - -ec
      - |
        prefect work-pool inspect night >/dev/null 2>&1 || prefect work-pool create --type process night
        slowwave deploy night --fleet
    depends_on:
      prefect: { condition: service_healthy }

  worker:
    <<: *slowwave
    command: [prefect, worker, start, --pool, night, --type, process, --limit, "2"]
    depends_on:
      setup: { condition: service_completed_successfully }

  api:
    <<: *slowwave
    command: [slowwave, serve, --host, 0.0.0.0, --port, "4218"]
    ports: ["127.0.0.1:4218:4218"]
    depends_on:
      setup: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:4218/health')"]
      interval: 10s
      start_period: 60s

networks:
  database:
    internal: true

volumes:
  postgres:
  models:
  cache:
