-- name: append
-- The run's id is the idempotency key: every attempt writes the same entry, and one row stays.
INSERT INTO screening_log (run_id, patient_id, outcome, decided_at, entry)
VALUES ($1, $2, $3, $4, $5)
ON CONFLICT DO NOTHING;
