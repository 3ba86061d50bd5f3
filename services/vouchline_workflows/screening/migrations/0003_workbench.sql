-- What lists are sorted and counted by: opaque ids and codes, projected from runs and assessments.
-- A row goes with its run's key, and so with its patient.
CREATE TABLE review.screenings (
    run_id text PRIMARY KEY REFERENCES store.keys ON DELETE CASCADE,
    position bigint GENERATED ALWAYS AS IDENTITY,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- Null until intake has found out whose record came with the request.
    patient_id text,
    by_patient_id boolean NOT NULL,
    named_trials text[] NOT NULL,
    searched boolean NOT NULL,
    cohort_id text,
    -- Started from review.due, and not by a request of its own.
    queued boolean NOT NULL,
    supersedes text,
    superseded_by text,
    owner text,
    version integer NOT NULL DEFAULT 0,
    status text NOT NULL DEFAULT 'running',
    -- Artifacts.
    record text,
    assessment text,
    decision text,
    outdated text,
    -- The last run that a person decided among those that this one replaces.
    last_decided text,
    -- The trials that those runs referred the patient to.
    referred text[] NOT NULL DEFAULT '{}',
    -- Its cohort was closed before anyone had decided it.
    dropped boolean NOT NULL DEFAULT false,
    -- No verdict differs from that decided run's.
    unchanged boolean NOT NULL DEFAULT false,
    -- The trials assessed, best first, and their protocol versions.
    trials text[] NOT NULL DEFAULT '{}',
    protocols text[] NOT NULL DEFAULT '{}',
    -- Of the best trial. `verdicts` has a letter for each of `criteria`.
    recommendation text,
    criteria text,
    verdicts text,
    obstacles integer,
    first_obstacle integer,
    one_away boolean NOT NULL DEFAULT false,
    rank integer,
    shelf text NOT NULL GENERATED ALWAYS AS (
        CASE
            WHEN status IN ('approved', 'rejected') THEN 'decided'
            WHEN status IN ('blocked', 'failed') THEN 'stuck'
            WHEN status <> 'paused_for_human_review' OR outdated IS NOT NULL OR dropped THEN 'all'
            WHEN unchanged THEN 'unchanged'
            WHEN cohort_id IS NOT NULL AND recommendation = 'not_eligible' AND referred = '{}'
                THEN 'ruled_out'
            ELSE 'to_review'
        END
    ) STORED
);
CREATE INDEX ON review.screenings (cohort_id) WHERE superseded_by IS NULL;
CREATE INDEX ON review.screenings (shelf, rank, position) WHERE superseded_by IS NULL;
CREATE INDEX ON review.screenings (patient_id);
CREATE INDEX ON review.screenings (position);
CREATE INDEX ON review.screenings (queued) WHERE status = 'running';

CREATE INDEX ON review.decisions (run_id);
CREATE INDEX ON review.requests (created_at) WHERE workflow = 'protocol';

CREATE TABLE review.cohorts (
    cohort_id text PRIMARY KEY,
    trial_id text NOT NULL,
    as_of timestamptz,
    everyone boolean NOT NULL,
    closed boolean NOT NULL DEFAULT false,
    created_at timestamptz NOT NULL DEFAULT now()
);

-- Screenings that have yet to start: a cohort's members, and those that replace an outdated one.
CREATE TABLE review.due (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    patient_id text NOT NULL REFERENCES store.keys ON DELETE CASCADE,
    cohort_id text,
    supersedes text UNIQUE,
    requester text NOT NULL
);
CREATE INDEX ON review.due (patient_id, cohort_id);
CREATE INDEX ON review.due ((supersedes IS NULL), position);

-- A browser's sign-in, or a link that gives one once. Only hashes are stored.
CREATE TABLE review.sessions (
    hash text PRIMARY KEY,
    is_link boolean NOT NULL,
    -- A token's id, or else the caller as JSON.
    token_id text,
    person text,
    expires_at timestamptz NOT NULL
);

ALTER TABLE intake.patients
    -- Keyed hashes of the beginnings of names, and of record numbers.
    ADD search_keys text[] NOT NULL DEFAULT '{}',
    ADD changed_at timestamptz NOT NULL DEFAULT now();
CREATE INDEX ON intake.patients USING gin (search_keys);
CREATE INDEX ON intake.patients (synthetic) WHERE synthetic;

CREATE OR REPLACE VIEW intake.patients_v1 AS
SELECT patient_id, record, label, synthetic, wards, imported_by IS NOT NULL AS imported,
    search_keys, changed_at, created_at
FROM intake.patients WHERE record IS NOT NULL;

-- Bulk exports under way, so that the next attempt goes on with the same one.
CREATE TABLE intake.exports (
    run_id text PRIMARY KEY REFERENCES store.keys ON DELETE CASCADE,
    -- Its address, encrypted under the run's key.
    job bytea NOT NULL
);

ALTER TABLE catalog.trials
    ADD protocol text NOT NULL DEFAULT '',
    ADD corrections text,
    ADD title text NOT NULL DEFAULT '',
    ADD conditions text NOT NULL DEFAULT '',
    ADD synthetic boolean NOT NULL DEFAULT false;
CREATE INDEX ON catalog.trials (synthetic) WHERE synthetic;

CREATE OR REPLACE VIEW catalog.trials_v1 AS
SELECT trial_id, version, status, trial, criteria, revision,
    protocol, corrections, title, conditions, synthetic
FROM catalog.trials;

CREATE TABLE catalog.versions (
    trial_id text,
    number integer,
    protocol text NOT NULL,
    -- Artifacts.
    trial text NOT NULL,
    criteria text NOT NULL,
    run_id text NOT NULL,
    made_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (trial_id, number)
);
CREATE VIEW catalog.versions_v1 AS
SELECT trial_id, number, protocol, trial, criteria, run_id, made_at FROM catalog.versions;

CREATE TABLE catalog.recruiting_sites (
    trial_id text NOT NULL,
    place text NOT NULL,
    latitude double precision NOT NULL,
    longitude double precision NOT NULL
);
CREATE INDEX ON catalog.recruiting_sites (trial_id);
CREATE INDEX ON catalog.recruiting_sites (latitude);
CREATE VIEW catalog.recruiting_sites_v1 AS
SELECT trial_id, place, latitude, longitude FROM catalog.recruiting_sites;

-- How far each sync with the registry has come.
CREATE TABLE catalog.syncs (
    run_id text PRIMARY KEY,
    query text NOT NULL,
    -- JSON.
    progress text NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON catalog.syncs (query, updated_at);
CREATE VIEW catalog.syncs_v1 AS SELECT run_id, progress FROM catalog.syncs;

-- What, if anything, has changed under each screening.
CREATE VIEW review.freshness AS
SELECT run_id, CASE
    WHEN outdated IS NOT NULL THEN outdated
    WHEN superseded_by IS NOT NULL THEN 'replaced'
    WHEN EXISTS (
        SELECT FROM intake.patients_v1 AS patient
        WHERE patient.patient_id = screening.patient_id
            AND imported AND patient.record <> screening.record
            -- A record that came with the request is outdated only by a later import.
            AND (by_patient_id OR changed_at > screening.created_at)
    ) THEN 'record'
    WHEN EXISTS (
        SELECT FROM unnest(trials, protocols) AS assessed (trial_id, protocol)
        JOIN catalog.trials_v1 AS trial USING (trial_id)
        WHERE trial.protocol <> assessed.protocol
    ) THEN 'protocol'
END AS cause
FROM review.screenings AS screening;
