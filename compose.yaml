# The scaled mode on one machine. docs/operating.md says how to start it.
name: casework

x-casework: &casework
  build: .
  environment:
    CASEWORK_DATABASE_URL: postgresql://casework@postgres/casework
    CASEWORK_REDIS_URL: redis://redis
    CASEWORK_SECRET: ${CASEWORK_SECRET:?Set it to at least 32 random characters}
    # Apart from the URL, so that it may hold any character.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set a password for the database}
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }
  restart: unless-stopped
  stop_grace_period: 20s

services:
  server:
    <<: *casework
    command: [serve, --host, 0.0.0.0, --processes, "2"]
    # Loopback only: put a proxy that speaks TLS in front.
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 10s
      timeout: 5s
      start_period: 30s

  worker:
    <<: *casework
    command: [worker]
    deploy: { replicas: 2 }

  migrate:
    <<: *casework
    command: [migrate]
    depends_on:
      postgres: { condition: service_healthy }
    restart: "no"

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: casework
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set a password for the database}
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256mb
    healthcheck:
      # Over TCP, which the image opens only once it has finished creating the database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, casework]
      interval: 2s
      retries: 30
    restart: unless-stopped

  redis:
    image: redis:7
    # It holds nothing that matters, so it saves nothing.
    command: [redis-server, --save, ""]
    restart: unless-stopped

volumes:
  postgres:
