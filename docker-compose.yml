# masterymap on PostgreSQL, behind nginx. docs/operators.md says how to start and scale it.
services:
  database:
    image: postgres:17
    restart: unless-stopped
    command: ["postgres", "-c", "max_connections=200"]
    environment:
      POSTGRES_USER: masterymap
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "masterymap"]
      interval: 5s
      retries: 12

  masterymap:
    build: .
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    deploy:
      replicas: ${MASTERYMAP_REPLICAS:-1}
    env_file:
      - path: .env
        required: false
    environment:
      MASTERYMAP_DATABASE_URL: postgresql://masterymap@database/masterymap
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
      MASTERYMAP_ADMIN_KEY: ${MASTERYMAP_ADMIN_KEY:?Set MASTERYMAP_ADMIN_KEY in .env}
      MASTERYMAP_SECRET: ${MASTERYMAP_SECRET:?Set MASTERYMAP_SECRET in .env}
      MASTERYMAP_PUBLIC_URL: ${MASTERYMAP_PUBLIC_URL:-http://127.0.0.1:8000}
      # Only the proxy reaches this port, and it sets the forwarded address itself.
      FORWARDED_ALLOW_IPS: "*"
    volumes:
      - kernels:/home/masterymap/kernels
    depends_on:
      database:
        condition: service_healthy

  proxy:
    image: nginxinc/nginx-unprivileged:stable-alpine
    restart: unless-stopped
    ports:
      - ${MASTERYMAP_LISTEN:-127.0.0.1:8000}:8080
    configs:
      - source: proxy
        target: /etc/nginx/conf.d/default.conf
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8080/healthz"]
      interval: 10s
    depends_on:
      masterymap:
        condition: service_healthy

configs:
  proxy:
    content: |
      map $$http_x_forwarded_proto $$outer_scheme { https https; default $$scheme; }
      server {
        listen 8080;
        # Both logs would give paths, which can name a student.
        access_log off;
        error_log stderr emerg;
        # The service checks the key first, and then its own limits.
        client_max_body_size 0;
        proxy_request_buffering off;
        proxy_http_version 1.1;
        # Docker's name server gives every replica's address. A variable makes nginx keep asking it.
        resolver 127.0.0.11 valid=5s;
        set $$replicas masterymap;
        location / {
          proxy_pass http://$$replicas:8000;
          proxy_connect_timeout 2s;
          proxy_set_header Host $$http_host;
          proxy_set_header X-Forwarded-For $$remote_addr;
          proxy_set_header X-Forwarded-Proto $$outer_scheme;
        }
      }

volumes:
  database:
  kernels:
