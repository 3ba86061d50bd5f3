-- What one source holds on a patient under one id. A patient's record is made of their charts.
CREATE TABLE intake.charts (
    chart_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    patient_id text NOT NULL REFERENCES store.keys ON DELETE CASCADE,
    -- Keyed hashes of the source's name, if it was given, of its id for the patient, and (as JSON)
    -- of identifiers, name, birth date and sex.
    source text,
    source_key text NOT NULL,
    traits text NOT NULL,
    -- The artifact. Null for a patient who was only ever handed over.
    record text,
    -- Which exports and deletions it has seen, encrypted under the patient's key.
    history bytea,
    -- The import that last changed it. Null for what only came with a request.
    imported_by text,
    -- Keyed hashes of what may stand for the patient elsewhere. Null until intake has made them.
    clues bigint[],
    -- Keyed hashes of its resources' keys, since a deletion names no patient.
    holds bigint[] NOT NULL DEFAULT '{}',
    joined_at timestamptz NOT NULL DEFAULT now(),
    changed_at timestamptz NOT NULL DEFAULT now()
);
INSERT INTO intake.charts (patient_id, source_key, traits, record, imported_by, joined_at, changed_at)
SELECT patient_id, source_key, traits, record, imported_by, created_at, changed_at
FROM intake.patients JOIN store.keys ON keys.id = patient_id ORDER BY created_at;
CREATE INDEX ON intake.charts (source_key);
CREATE INDEX ON intake.charts (patient_id);
CREATE INDEX ON intake.charts (chart_id) WHERE clues IS NULL AND record IS NOT NULL;
-- Each import searches it, and so would read all that is pending.
CREATE INDEX ON intake.charts USING gin (clues) WITH (fastupdate = off);
CREATE INDEX ON intake.charts USING gin (holds);

-- A merged patient keeps their row and key, which opens what was stored before, but has no record.
ALTER TABLE intake.patients DROP source_key, DROP traits, ADD merged_into text;
CREATE INDEX ON intake.patients (merged_into) WHERE merged_into IS NOT NULL;
CREATE VIEW intake.merged_v1 AS
SELECT patient_id, merged_into FROM intake.patients WHERE merged_into IS NOT NULL;

CREATE TABLE intake.duplicates (
    patient_id text REFERENCES store.keys ON DELETE CASCADE,
    other_id text REFERENCES store.keys ON DELETE CASCADE CHECK (patient_id < other_id),
    -- Null once a person has said that they are two people.
    why text,
    PRIMARY KEY (patient_id, other_id)
);
CREATE INDEX ON intake.duplicates (other_id);
CREATE VIEW intake.duplicates_v1 AS
SELECT patient_id, other_id, why FROM intake.duplicates WHERE why IS NOT NULL;
