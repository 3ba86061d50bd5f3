-- A released migration never changes. Each schema has one writer; others read its views.

CREATE SCHEMA store;

CREATE TABLE store.keys (
    id text PRIMARY KEY,
    wrapped bytea NOT NULL,
    belongs_to text REFERENCES store.keys ON DELETE CASCADE
);
CREATE INDEX ON store.keys (belongs_to);

CREATE TABLE store.artifacts (
    digest text PRIMARY KEY,
    kind text NOT NULL,
    format smallint NOT NULL,
    key_id text REFERENCES store.keys ON DELETE CASCADE,
    body bytea NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON store.artifacts (key_id) WHERE key_id IS NOT NULL;
-- Bodies are compressed already.
ALTER TABLE store.artifacts ALTER body SET STORAGE EXTERNAL;
ALTER TABLE store.artifacts ENABLE ROW LEVEL SECURITY;

CREATE SCHEMA coordinator;

CREATE TABLE coordinator.runs (
    run_id text PRIMARY KEY,
    version integer NOT NULL,
    workflow text NOT NULL,
    status text NOT NULL,
    -- JSON. Null once the run is pruned.
    state text,
    wake_at timestamptz,
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON coordinator.runs (wake_at) WHERE wake_at IS NOT NULL;

CREATE TABLE coordinator.inbox (
    emitter text,
    event_id text,
    digest text NOT NULL,
    run_id text,
    PRIMARY KEY (emitter, event_id)
);

CREATE TABLE coordinator.outbox (
    -- A decision's id is its run and version, so the pair is unique.
    event_id text PRIMARY KEY,
    position bigint GENERATED ALWAYS AS IDENTITY,
    subject text NOT NULL,
    body bytea NOT NULL,
    digest text NOT NULL,
    resend_at timestamptz NOT NULL DEFAULT now() + interval '3 seconds'
);

CREATE VIEW coordinator.runs_v1 AS
SELECT run_id, version, workflow, status, state, updated_at FROM coordinator.runs;

CREATE SCHEMA audit;

CREATE TABLE audit.events (
    position bigint PRIMARY KEY,
    logged_at timestamptz NOT NULL,
    subject text NOT NULL,
    body bytea NOT NULL,
    digest text NOT NULL UNIQUE,
    run_id text,
    hash text NOT NULL
);
CREATE INDEX ON audit.events (run_id, position);

-- Signed JSON: one for each batch of events, and one for each time that the oldest were pruned.
CREATE TABLE audit.checkpoints (first bigint PRIMARY KEY, content text NOT NULL);
CREATE TABLE audit.horizons (position bigint PRIMARY KEY, content text NOT NULL);

-- Stops an administrator's slip. An administrator's intent is what the chain is for.
CREATE FUNCTION audit.refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the audit is append-only';
END
$$;
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit.events
FOR EACH STATEMENT EXECUTE FUNCTION audit.refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON audit.checkpoints
FOR EACH STATEMENT EXECUTE FUNCTION audit.refuse_change();

CREATE VIEW audit.events_v1 AS
SELECT position, logged_at, subject, body, digest, run_id, hash, content AS checkpoint
FROM audit.events LEFT JOIN audit.checkpoints ON first = position;
CREATE VIEW audit.horizon_v1 AS SELECT content FROM audit.horizons ORDER BY position DESC LIMIT 1;
CREATE VIEW audit.digests_v1 AS SELECT digest FROM audit.events;

CREATE SCHEMA review;

CREATE TABLE review.tokens (
    id text PRIMARY KEY,
    hash text NOT NULL UNIQUE,
    name text NOT NULL,
    role text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked boolean NOT NULL DEFAULT false,
    -- JSON.
    scope text NOT NULL DEFAULT '{}',
    without text[] NOT NULL DEFAULT '{}'
);

-- Those who came by single sign-on, so that the audit's opaque ids can be named.
CREATE TABLE review.people (id text PRIMARY KEY, name text NOT NULL);

CREATE TABLE review.requests (
    run_id text PRIMARY KEY,
    workflow text NOT NULL,
    -- The data of its run.requested event, as JSON.
    request text NOT NULL,
    fingerprint text NOT NULL,
    -- The artifact that holds the caller's thread_id.
    thread text,
    built_in boolean NOT NULL,
    traceparent text,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE review.decisions (
    review_id text PRIMARY KEY,
    run_id text NOT NULL,
    decision text NOT NULL
);

-- Requests that came over NATS, and are told when their run stops.
CREATE TABLE review.followers (
    run_id text,
    request_id text,
    PRIMARY KEY (run_id, request_id)
);

CREATE TABLE review.outbox (LIKE coordinator.outbox INCLUDING ALL);
