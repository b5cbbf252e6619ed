name: studyplatform

x-process: &process
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://studyplatform:${POSTGRES_PASSWORD:?Set it to letters and digits}@database/studyplatform
    CELERY_BROKER_URL: redis://broker:6379/0
    STUDYPLATFORM_PUBLIC_URL: ${STUDYPLATFORM_PUBLIC_URL:?Set it to the address of your HTTPS proxy}
    STUDYPLATFORM_EMAIL_URL:
    STUDYPLATFORM_EMAIL_FROM:
    STUDYPLATFORM_EMAILS_PER_MINUTE:
    STUDYPLATFORM_OUTBOUND_HOSTS:
  volumes: ["data:/data"] # the files and the secret key
  depends_on:
    database: {condition: service_healthy}
    broker: {condition: service_started}

services:
  web:
    <<: *process
    command: [web, --host, 0.0.0.0, --processes, "2"]
    ports: ["127.0.0.1:8000:8000"]
  worker:
    <<: *process
    command: [worker]
  beat:
    <<: *process
    command: [beat]
  database:
    image: postgres:16
    restart: unless-stopped
    environment:
      POSTGRES_USER: studyplatform
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, studyplatform]
      interval: 3s
      retries: 20
  broker: # no volume: jobs are rows, and lost messages are sent again
    image: redis:7
    restart: unless-stopped

volumes:
  data:
  database:
