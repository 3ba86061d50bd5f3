-- Runs that may bring a patient in, and that no patient's key covers.
CREATE VIEW review.unclaimed_v1 AS
SELECT run_id, workflow, request::jsonb #>> '{inputs,upload}' AS upload
FROM review.requests JOIN store.keys ON keys.id = run_id
WHERE belongs_to IS NULL
    AND workflow IN ('screening', 'handover', 'patient_import', 'patient_fetch');

-- Patients who were erased while such a run waited or ran. It must leave them out.
CREATE TABLE intake.erased (
    run_id text REFERENCES store.keys ON DELETE CASCADE,
    patient_id text NOT NULL,
    -- As in intake.patients.
    source_key text NOT NULL,
    traits text NOT NULL
);
CREATE INDEX ON intake.erased (run_id);
