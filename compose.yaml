# This file has been checked by the tests, but never run.
services:
  caims:
    build: .
    ports: ["127.0.0.1:8000:8000"]
    environment:
      CAIMS_API_KEYS: ${CAIMS_API_KEYS:?Set it to one or more keys, with commas between}
      CAIMS_DATABASE_URL: postgresql://caims@database/caims
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it to a password for the database}
      CAIMS_JUDGES:
      ANTHROPIC_API_KEY:
      OPENAI_API_KEY:
    volumes: ["cache:/data"]
    depends_on:
      database: {condition: service_healthy}
    restart: unless-stopped
    stop_grace_period: 35s
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: caims
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it to a password for the database}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "caims"]
      interval: 5s
    restart: unless-stopped
volumes:
  cache:
  database:
