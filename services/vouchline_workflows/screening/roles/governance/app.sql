-- name: append
-- The run's id is the idempotency key: every attempt writes the same entry, and one row stays.
INSERT INTO screening_log (run_id, patient_id, outcome, decided_at, entry)
VALUES ($1, $2, $3, $4, $5)
ON CONFLICT DO NOTHING;

-- name: lock_patients
-- So that of two approvals at once, the second reads the first one's entry. They come sorted.
SELECT pg_advisory_xact_lock(hashtextextended(patient_id, 4)) FROM unnest($1::text[]) AS patient_id;

-- name: approvals
-- Of this run's patient, who is the owner of its key, and of the patients $2.
SELECT run_id, entry, other.belongs_to = own.belongs_to AS is_own
FROM store.keys AS own
JOIN store.keys AS other ON other.belongs_to = ANY(own.belongs_to || $2::text[])
JOIN screening_log ON run_id = other.id
WHERE own.id = $1 AND outcome = 'approved'
ORDER BY decided_at;
