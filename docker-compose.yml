# Made by `./run generate` from deploy/vouchline_deploy/compose.py. Edit that instead.
name: vouchline
services:
  secrets:
    image: vouchline:local
    pull_policy: build
    command:
    - vouchline
    - setup
    - secrets
    - --nats-listen=0.0.0.0:4222
    - --nats-monitor=127.0.0.1:8222
    - --nats-store=/data
    - --authorities=/vouchline/ca
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
    volumes:
    - secrets:/vouchline/secrets
    - secrets-admin:/vouchline/secrets/admin:rw
    - secrets-nats:/vouchline/secrets/nats:rw
    - secrets-postgres:/vouchline/secrets/postgres:rw
    - secrets-coordinator:/vouchline/secrets/coordinator:rw
    - secrets-audit:/vouchline/secrets/audit:rw
    - secrets-review:/vouchline/secrets/review:rw
    - secrets-intake:/vouchline/secrets/intake:rw
    - secrets-catalog:/vouchline/secrets/catalog:rw
    - secrets-retrieval:/vouchline/secrets/retrieval:rw
    - secrets-eligibility:/vouchline/secrets/eligibility:rw
    - secrets-verifier:/vouchline/secrets/verifier:rw
    - secrets-governance:/vouchline/secrets/governance:rw
    - secrets-handover:/vouchline/secrets/handover:rw
    - secrets-librarian:/vouchline/secrets/librarian:rw
    - secrets-connector:/vouchline/secrets/connector:rw
    - secrets-explorer:/vouchline/secrets/explorer:rw
    - secrets-pipeline:/vouchline/secrets/pipeline:rw
    - secrets-omics:/vouchline/secrets/omics:rw
    - secrets-method_reviewer:/vouchline/secrets/method_reviewer:rw
    - secrets-provenance:/vouchline/secrets/provenance:rw
    - secrets-restricted_librarian:/vouchline/secrets/restricted_librarian:rw
    - secrets-restricted_connector:/vouchline/secrets/restricted_connector:rw
    - secrets-restricted_explorer:/vouchline/secrets/restricted_explorer:rw
    - secrets-restricted_pipeline:/vouchline/secrets/restricted_pipeline:rw
    - secrets-restricted_omics:/vouchline/secrets/restricted_omics:rw
    - secrets-restricted_method_reviewer:/vouchline/secrets/restricted_method_reviewer:rw
    - secrets-restricted_provenance:/vouchline/secrets/restricted_provenance:rw
    - ./mounts/ca:/vouchline/ca:ro
    - trust:/vouchline/trust
    build:
      context: .
      dockerfile: deploy/Dockerfile
  nats:
    image: nats:2.12.7-alpine
    command:
    - nats-server
    - --config
    - /vouchline/secrets/nats/server.conf
    depends_on:
      secrets:
        condition: service_completed_successfully
    ports:
    - 127.0.0.1:4222:4222
    networks:
    - default
    - closed
    volumes:
    - nats:/data
    - secrets-nats:/vouchline/secrets/nats:ro
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - wget
      - -Y
      - 'off'
      - -qO/dev/null
      - http://127.0.0.1:8222/healthz
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  postgres:
    image: postgres:17.6-alpine
    command:
    - postgres
    - --max_connections=400
    - --jit=off
    - --log_error_verbosity=terse
    environment:
      POSTGRES_USER: vouchline_admin
      POSTGRES_DB: vouchline
      POSTGRES_PASSWORD_FILE: /vouchline/secrets/postgres/password
      POSTGRES_INITDB_ARGS: --data-checksums
    depends_on:
      secrets:
        condition: service_completed_successfully
    networks:
    - default
    - closed
    volumes:
    - postgres:/var/lib/postgresql/data
    - secrets-postgres:/vouchline/secrets/postgres:ro
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - pg_isready
      - --host=127.0.0.1
      - --username=vouchline_admin
      - --dbname=vouchline
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  jaeger:
    image: jaegertracing/jaeger:2.10.0
    ports:
    - 127.0.0.1:16686:16686
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - wget
      - -Y
      - 'off'
      - -qO/dev/null
      - http://127.0.0.1:16686/
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  collector:
    image: otel/opentelemetry-collector:0.135.0
    environment:
      NO_PROXY: '*'
      no_proxy: '*'
    volumes:
    - ./deploy/otel-collector.yaml:/etc/otelcol/config.yaml:ro
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - /otelcol
      - validate
      - --config=/etc/otelcol/config.yaml
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  provision:
    image: vouchline:local
    pull_policy: never
    command:
    - vouchline
    - setup
    - servers
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
    depends_on:
      nats:
        condition: service_healthy
      postgres:
        condition: service_healthy
    volumes:
    - secrets:/vouchline/secrets:ro
    - secrets-admin:/vouchline/secrets/admin:ro
    - secrets-coordinator:/vouchline/secrets/coordinator:ro
    - secrets-audit:/vouchline/secrets/audit:ro
    - secrets-review:/vouchline/secrets/review:ro
    - secrets-intake:/vouchline/secrets/intake:ro
    - secrets-catalog:/vouchline/secrets/catalog:ro
    - secrets-retrieval:/vouchline/secrets/retrieval:ro
    - secrets-eligibility:/vouchline/secrets/eligibility:ro
    - secrets-verifier:/vouchline/secrets/verifier:ro
    - secrets-governance:/vouchline/secrets/governance:ro
    - secrets-handover:/vouchline/secrets/handover:ro
    - secrets-librarian:/vouchline/secrets/librarian:ro
    - secrets-connector:/vouchline/secrets/connector:ro
    - secrets-explorer:/vouchline/secrets/explorer:ro
    - secrets-pipeline:/vouchline/secrets/pipeline:ro
    - secrets-omics:/vouchline/secrets/omics:ro
    - secrets-method_reviewer:/vouchline/secrets/method_reviewer:ro
    - secrets-provenance:/vouchline/secrets/provenance:ro
    - secrets-restricted_librarian:/vouchline/secrets/restricted_librarian:ro
    - secrets-restricted_connector:/vouchline/secrets/restricted_connector:ro
    - secrets-restricted_explorer:/vouchline/secrets/restricted_explorer:ro
    - secrets-restricted_pipeline:/vouchline/secrets/restricted_pipeline:ro
    - secrets-restricted_omics:/vouchline/secrets/restricted_omics:ro
    - secrets-restricted_method_reviewer:/vouchline/secrets/restricted_method_reviewer:ro
    - secrets-restricted_provenance:/vouchline/secrets/restricted_provenance:ro
  coordinator:
    image: vouchline:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - coordinator
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/coordinator
      VOUCHLINE_HEALTH_PORT: '8080'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-coordinator:/vouchline/secrets/coordinator:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  audit:
    image: vouchline:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - audit
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/audit
      VOUCHLINE_HEALTH_PORT: '8080'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-audit:/vouchline/secrets/audit:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  review:
    image: vouchline:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - review
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/review
      VOUCHLINE_HEALTH_PORT: '8080'
      VOUCHLINE_HTTP_HOST: 0.0.0.0
      VOUCHLINE_HTTP_PORT: '8000'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      VOUCHLINE_PUBLIC_URL: null
      VOUCHLINE_RATE_LIMIT: null
      VOUCHLINE_OIDC_ISSUER: null
      VOUCHLINE_OIDC_AUDIENCE: null
      VOUCHLINE_OIDC_ROLES_CLAIM: null
      VOUCHLINE_OIDC_CLIENT_ID: null
      VOUCHLINE_OIDC_CLIENT_SECRET: null
      VOUCHLINE_OIDC_SCOPE: null
      VOUCHLINE_FHIR_URL: null
      VOUCHLINE_WEBHOOK_URL: null
      VOUCHLINE_MODEL_NAME: null
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
      VOUCHLINE_SYNTHETIC_DATA: '1'
      VOUCHLINE_TRACE_URL: http://127.0.0.1:16686/trace/{trace_id}
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-review:/vouchline/secrets/review:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    ports:
    - 127.0.0.1::8080
    - 127.0.0.1:8000:8000
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  intake:
    image: vouchline:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - intake
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/intake
      VOUCHLINE_HEALTH_PORT: '8080'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      VOUCHLINE_FHIR_URL: null
      VOUCHLINE_FHIR_TOKEN: null
      VOUCHLINE_FHIR_CLIENT_ID: null
      VOUCHLINE_FHIR_KEY: null
      VOUCHLINE_FHIR_KEY_ID: null
      VOUCHLINE_FHIR_SCOPE: null
      VOUCHLINE_FHIR_TOKEN_URL: null
      VOUCHLINE_FHIR_ORIGINS: null
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-intake:/vouchline/secrets/intake:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    - ./mounts/fhir:/vouchline/fhir:ro
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  catalog:
    image: vouchline:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - catalog
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/catalog
      VOUCHLINE_HEALTH_PORT: '8080'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      VOUCHLINE_REGISTRY_URL: null
      VOUCHLINE_REGISTRY_PER_MINUTE: null
      VOUCHLINE_MODEL_NAME: null
      VOUCHLINE_MODEL_URL: null
      VOUCHLINE_MODEL_KEY: null
      VOUCHLINE_MODEL_ALLOW_REMOTE: null
      VOUCHLINE_MODEL_MAX_STEPS: null
      VOUCHLINE_MODEL_MAX_CRITERIA: null
      VOUCHLINE_MODEL_MAX_TOKENS: null
      VOUCHLINE_MODEL_MAX_SECONDS: null
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-catalog:/vouchline/secrets/catalog:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  retrieval:
    image: vouchline:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - retrieval
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/retrieval
      VOUCHLINE_HEALTH_PORT: '8080'
      VOUCHLINE_INDEX_DIR: /vouchline/index
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      VOUCHLINE_EMBEDDING_MODEL: null
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-retrieval:/vouchline/secrets/retrieval:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    - index:/vouchline/index
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  eligibility:
    image: vouchline:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - eligibility
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/eligibility
      VOUCHLINE_HEALTH_PORT: '8080'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      VOUCHLINE_MODEL_NAME: null
      VOUCHLINE_MODEL_URL: null
      VOUCHLINE_MODEL_KEY: null
      VOUCHLINE_MODEL_ALLOW_REMOTE: null
      VOUCHLINE_MODEL_MAX_STEPS: null
      VOUCHLINE_MODEL_MAX_CRITERIA: null
      VOUCHLINE_MODEL_MAX_TOKENS: null
      VOUCHLINE_MODEL_MAX_SECONDS: null
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-eligibility:/vouchline/secrets/eligibility:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  verifier:
    image: vouchline:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - verifier
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/verifier
      VOUCHLINE_HEALTH_PORT: '8080'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-verifier:/vouchline/secrets/verifier:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  governance:
    image: vouchline:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - governance
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/governance
      VOUCHLINE_HEALTH_PORT: '8080'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      VOUCHLINE_WEBHOOK_URL: null
      VOUCHLINE_WEBHOOK_SECRET: null
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-governance:/vouchline/secrets/governance:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  handover:
    image: vouchline:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - handover
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/handover
      VOUCHLINE_HEALTH_PORT: '8080'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      VOUCHLINE_FHIR_URL: null
      VOUCHLINE_FHIR_TOKEN: null
      VOUCHLINE_FHIR_CLIENT_ID: null
      VOUCHLINE_FHIR_KEY: null
      VOUCHLINE_FHIR_KEY_ID: null
      VOUCHLINE_FHIR_SCOPE: null
      VOUCHLINE_FHIR_TOKEN_URL: null
      VOUCHLINE_FHIR_ORIGINS: null
      VOUCHLINE_HANDOVER_ON_FAILURE: null
      VOUCHLINE_HANDOVER_LABS_URL: null
      VOUCHLINE_HANDOVER_LABS_TOKEN: null
      VOUCHLINE_HANDOVER_LABS_CLIENT_ID: null
      VOUCHLINE_HANDOVER_LABS_KEY: null
      VOUCHLINE_HANDOVER_LABS_KEY_ID: null
      VOUCHLINE_HANDOVER_LABS_SCOPE: null
      VOUCHLINE_HANDOVER_LABS_TOKEN_URL: null
      VOUCHLINE_HANDOVER_LABS_ORIGINS: null
      VOUCHLINE_HANDOVER_VITALS_URL: null
      VOUCHLINE_HANDOVER_VITALS_TOKEN: null
      VOUCHLINE_HANDOVER_VITALS_CLIENT_ID: null
      VOUCHLINE_HANDOVER_VITALS_KEY: null
      VOUCHLINE_HANDOVER_VITALS_KEY_ID: null
      VOUCHLINE_HANDOVER_VITALS_SCOPE: null
      VOUCHLINE_HANDOVER_VITALS_TOKEN_URL: null
      VOUCHLINE_HANDOVER_VITALS_ORIGINS: null
      VOUCHLINE_HANDOVER_ORDERS_URL: null
      VOUCHLINE_HANDOVER_ORDERS_TOKEN: null
      VOUCHLINE_HANDOVER_ORDERS_CLIENT_ID: null
      VOUCHLINE_HANDOVER_ORDERS_KEY: null
      VOUCHLINE_HANDOVER_ORDERS_KEY_ID: null
      VOUCHLINE_HANDOVER_ORDERS_SCOPE: null
      VOUCHLINE_HANDOVER_ORDERS_TOKEN_URL: null
      VOUCHLINE_HANDOVER_ORDERS_ORIGINS: null
      VOUCHLINE_HANDOVER_ADMINISTRATIONS_URL: null
      VOUCHLINE_HANDOVER_ADMINISTRATIONS_TOKEN: null
      VOUCHLINE_HANDOVER_ADMINISTRATIONS_CLIENT_ID: null
      VOUCHLINE_HANDOVER_ADMINISTRATIONS_KEY: null
      VOUCHLINE_HANDOVER_ADMINISTRATIONS_KEY_ID: null
      VOUCHLINE_HANDOVER_ADMINISTRATIONS_SCOPE: null
      VOUCHLINE_HANDOVER_ADMINISTRATIONS_TOKEN_URL: null
      VOUCHLINE_HANDOVER_ADMINISTRATIONS_ORIGINS: null
      VOUCHLINE_HANDOVER_ALLERGIES_URL: null
      VOUCHLINE_HANDOVER_ALLERGIES_TOKEN: null
      VOUCHLINE_HANDOVER_ALLERGIES_CLIENT_ID: null
      VOUCHLINE_HANDOVER_ALLERGIES_KEY: null
      VOUCHLINE_HANDOVER_ALLERGIES_KEY_ID: null
      VOUCHLINE_HANDOVER_ALLERGIES_SCOPE: null
      VOUCHLINE_HANDOVER_ALLERGIES_TOKEN_URL: null
      VOUCHLINE_HANDOVER_ALLERGIES_ORIGINS: null
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-handover:/vouchline/secrets/handover:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    - ./mounts/fhir:/vouchline/fhir:ro
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  librarian:
    image: vouchline-research:local
    pull_policy: build
    command:
    - vouchline
    - serve
    - librarian
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/librarian
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-librarian:/vouchline/secrets/librarian:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    profiles:
    - research
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args:
        LOCK: research
  connector:
    image: vouchline-research:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - connector
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/connector
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      VOUCHLINE_DOWNLOAD_ORIGINS: null
      VOUCHLINE_CONTACT_EMAIL: null
      VOUCHLINE_PUBMED_URL: null
      VOUCHLINE_PUBMED_KEY: null
      VOUCHLINE_EUROPEPMC_URL: null
      VOUCHLINE_CROSSREF_URL: null
      VOUCHLINE_CROSSREF_KEY: null
      VOUCHLINE_OPENALEX_URL: null
      VOUCHLINE_OPENALEX_KEY: null
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-connector:/vouchline/secrets/connector:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    profiles:
    - research
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  explorer:
    image: vouchline-research:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - explorer
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/explorer
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-explorer:/vouchline/secrets/explorer:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    profiles:
    - research
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  pipeline:
    image: vouchline-research:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - pipeline
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/pipeline
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-pipeline:/vouchline/secrets/pipeline:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    profiles:
    - research
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  omics:
    image: vouchline-research:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - omics
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/omics
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-omics:/vouchline/secrets/omics:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    profiles:
    - research
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  method_reviewer:
    image: vouchline-research:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - method_reviewer
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/method_reviewer
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-method_reviewer:/vouchline/secrets/method_reviewer:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    profiles:
    - research
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  provenance:
    image: vouchline-research:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - provenance
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/provenance
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
      OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-provenance:/vouchline/secrets/provenance:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms:ro
    - trust:/vouchline/trust:ro
    profiles:
    - research
    ports:
    - 127.0.0.1::8080
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  restricted_librarian:
    image: vouchline-restricted:local
    pull_policy: build
    command:
    - vouchline
    - serve
    - restricted_librarian
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/restricted_librarian
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-restricted_librarian:/vouchline/secrets/restricted_librarian:ro
    profiles:
    - restricted
    networks:
    - closed
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
    build:
      context: .
      dockerfile: deploy/Dockerfile
      args:
        LOCK: research
  restricted_connector:
    image: vouchline-restricted:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - restricted_connector
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/restricted_connector
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-restricted_connector:/vouchline/secrets/restricted_connector:ro
    profiles:
    - restricted
    networks:
    - closed
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  restricted_explorer:
    image: vouchline-restricted:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - restricted_explorer
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/restricted_explorer
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-restricted_explorer:/vouchline/secrets/restricted_explorer:ro
    profiles:
    - restricted
    networks:
    - closed
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  restricted_pipeline:
    image: vouchline-restricted:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - restricted_pipeline
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/restricted_pipeline
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-restricted_pipeline:/vouchline/secrets/restricted_pipeline:ro
    profiles:
    - restricted
    networks:
    - closed
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  restricted_omics:
    image: vouchline-restricted:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - restricted_omics
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/restricted_omics
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-restricted_omics:/vouchline/secrets/restricted_omics:ro
    profiles:
    - restricted
    networks:
    - closed
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  restricted_method_reviewer:
    image: vouchline-restricted:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - restricted_method_reviewer
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/restricted_method_reviewer
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-restricted_method_reviewer:/vouchline/secrets/restricted_method_reviewer:ro
    profiles:
    - restricted
    networks:
    - closed
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  restricted_provenance:
    image: vouchline-restricted:local
    pull_policy: never
    command:
    - vouchline
    - serve
    - restricted_provenance
    init: true
    cap_drop:
    - ALL
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      VOUCHLINE_SECRETS_DIR: /vouchline/secrets/restricted_provenance
      VOUCHLINE_HEALTH_PORT: '8080'
      OPENBLAS_NUM_THREADS: '1'
      VOUCHLINE_HEALTH_HOST: 0.0.0.0
    depends_on:
      provision:
        condition: service_completed_successfully
    volumes:
    - secrets-restricted_provenance:/vouchline/secrets/restricted_provenance:ro
    profiles:
    - restricted
    networks:
    - closed
    restart: unless-stopped
    healthcheck:
      test:
      - CMD
      - python
      - -Ic
      - import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8080/ready')
      interval: 5s
      timeout: 4s
      retries: 3
      start_period: 120s
  cli:
    image: vouchline:local
    pull_policy: never
    command:
    - sleep
    - infinity
    init: true
    cap_drop:
    - ALL
    restart: unless-stopped
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
      SSL_CERT_FILE: /vouchline/trust/bundle.pem
      VOUCHLINE_URL: http://review:8000
      VOUCHLINE_PUBLISHED_URL: http://127.0.0.1:8000
      VOUCHLINE_PUBLISHED_NATS: 127.0.0.1:4222
    depends_on:
      coordinator:
        condition: service_healthy
      audit:
        condition: service_healthy
      review:
        condition: service_healthy
      intake:
        condition: service_healthy
      catalog:
        condition: service_healthy
      retrieval:
        condition: service_healthy
      eligibility:
        condition: service_healthy
      verifier:
        condition: service_healthy
      governance:
        condition: service_healthy
      handover:
        condition: service_healthy
    volumes:
    - secrets:/vouchline/secrets:ro
    - secrets-admin:/vouchline/secrets/admin:ro
    - cache:/vouchline/cache
    - terms:/vouchline/terms
    - trust:/vouchline/trust:ro
    - ./mounts/import:/vouchline/import:ro
  restore:
    image: vouchline:local
    pull_policy: never
    command:
    - sh
    - -c
    - tar -xf - && vouchline restore data.zip --keys keys.zip
    init: true
    cap_drop:
    - ALL
    profiles:
    - restore
    environment:
      VOUCHLINE_HOME: /vouchline
      VOUCHLINE_NATS_URL: nats://nats:4222
      VOUCHLINE_DATABASE_URL: postgresql://postgres:5432/vouchline
    depends_on:
      postgres:
        condition: service_healthy
    volumes:
    - secrets:/vouchline/secrets
    - secrets-admin:/vouchline/secrets/admin:rw
    - secrets-coordinator:/vouchline/secrets/coordinator:rw
    - secrets-audit:/vouchline/secrets/audit:rw
    - secrets-review:/vouchline/secrets/review:rw
    - secrets-intake:/vouchline/secrets/intake:rw
    - secrets-catalog:/vouchline/secrets/catalog:rw
    - secrets-retrieval:/vouchline/secrets/retrieval:rw
    - secrets-eligibility:/vouchline/secrets/eligibility:rw
    - secrets-verifier:/vouchline/secrets/verifier:rw
    - secrets-governance:/vouchline/secrets/governance:rw
    - secrets-handover:/vouchline/secrets/handover:rw
    - secrets-librarian:/vouchline/secrets/librarian:rw
    - secrets-connector:/vouchline/secrets/connector:rw
    - secrets-explorer:/vouchline/secrets/explorer:rw
    - secrets-pipeline:/vouchline/secrets/pipeline:rw
    - secrets-omics:/vouchline/secrets/omics:rw
    - secrets-method_reviewer:/vouchline/secrets/method_reviewer:rw
    - secrets-provenance:/vouchline/secrets/provenance:rw
    - secrets-restricted_librarian:/vouchline/secrets/restricted_librarian:rw
    - secrets-restricted_connector:/vouchline/secrets/restricted_connector:rw
    - secrets-restricted_explorer:/vouchline/secrets/restricted_explorer:rw
    - secrets-restricted_pipeline:/vouchline/secrets/restricted_pipeline:rw
    - secrets-restricted_omics:/vouchline/secrets/restricted_omics:rw
    - secrets-restricted_method_reviewer:/vouchline/secrets/restricted_method_reviewer:rw
    - secrets-restricted_provenance:/vouchline/secrets/restricted_provenance:rw
    - terms:/vouchline/terms
volumes:
  secrets: {}
  secrets-admin: {}
  secrets-nats: {}
  secrets-postgres: {}
  secrets-coordinator: {}
  secrets-audit: {}
  secrets-review: {}
  secrets-intake: {}
  secrets-catalog: {}
  secrets-retrieval: {}
  secrets-eligibility: {}
  secrets-verifier: {}
  secrets-governance: {}
  secrets-handover: {}
  secrets-librarian: {}
  secrets-connector: {}
  secrets-explorer: {}
  secrets-pipeline: {}
  secrets-omics: {}
  secrets-method_reviewer: {}
  secrets-provenance: {}
  secrets-restricted_librarian: {}
  secrets-restricted_connector: {}
  secrets-restricted_explorer: {}
  secrets-restricted_pipeline: {}
  secrets-restricted_omics: {}
  secrets-restricted_method_reviewer: {}
  secrets-restricted_provenance: {}
  trust: {}
  nats: {}
  postgres: {}
  cache: {}
  terms: {}
  index: {}
networks:
  default: {}
  closed:
    internal: true
