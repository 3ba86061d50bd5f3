CREATE SCHEMA intake;

CREATE TABLE intake.patients (
    patient_id text PRIMARY KEY,
    -- Keyed hashes of the source's id, and (as JSON) of identifiers, name, birth date and sex.
    source_key text NOT NULL,
    traits text NOT NULL,
    -- Artifacts. Null until the first record is stored.
    record text,
    label text,
    synthetic boolean NOT NULL DEFAULT false,
    -- Keyed hashes of where the patient is now.
    wards text[] NOT NULL DEFAULT '{}',
    -- The import that last changed the record. Null for a patient who was only ever screened.
    imported_by text,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON intake.patients (source_key);

CREATE VIEW intake.patients_v1 AS
SELECT patient_id, record, label, synthetic, wards, imported_by IS NOT NULL AS imported
FROM intake.patients WHERE record IS NOT NULL;

CREATE SCHEMA catalog;

CREATE TABLE catalog.trials (
    trial_id text PRIMARY KEY,
    version text NOT NULL,
    status text NOT NULL,
    -- Artifacts.
    trial text NOT NULL,
    criteria text NOT NULL,
    compiled_with text NOT NULL,
    imported_by text NOT NULL,
    -- Grows with each change to any trial, so that a reader can follow the table.
    revision bigint NOT NULL UNIQUE
);

CREATE VIEW catalog.trials_v1 AS
SELECT trial_id, version, status, trial, criteria, revision FROM catalog.trials;

CREATE SCHEMA governance;

CREATE TABLE governance.screening_log (
    run_id text PRIMARY KEY,
    patient_id text NOT NULL,
    outcome text NOT NULL,
    decided_at timestamptz NOT NULL,
    -- The artifact that lists the trials and referrals.
    entry text NOT NULL
);
CREATE INDEX ON governance.screening_log (decided_at, run_id);

-- What is known of sending a run's referrals: sending, delivered or not_delivered.
CREATE TABLE governance.deliveries (
    position bigint GENERATED ALWAYS AS IDENTITY,
    run_id text,
    attempt integer NOT NULL,
    state text NOT NULL,
    noted_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (run_id, position)
);

CREATE VIEW governance.screening_log_v1 AS
SELECT run_id, patient_id, outcome, decided_at, entry FROM governance.screening_log;
