-- name: lock
-- Held while sending, so that a replaced attempt and its successor never send side by side.
SELECT pg_advisory_xact_lock(hashtextextended($1, 3));

-- name: last_note
SELECT state, attempt FROM deliveries WHERE run_id = $1 ORDER BY position DESC LIMIT 1;

-- name: note
INSERT INTO deliveries (run_id, attempt, state) VALUES ($1, $2, $3);

-- name: labels
SELECT label
FROM store.keys JOIN intake.patients_v1 ON patient_id = ANY(belongs_to || ARRAY(
    SELECT other_id FROM intake.duplicate_chains_v1 AS chain WHERE chain.patient_id = belongs_to
))
WHERE id = $1;
