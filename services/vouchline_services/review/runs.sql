-- name: add_request
INSERT INTO requests (run_id, workflow, request, fingerprint, thread, built_in, traceparent)
VALUES ($1, $2, $3, $4, $5, $6, $7)
ON CONFLICT DO NOTHING
RETURNING run_id;

-- name: find
SELECT request, fingerprint, built_in, traceparent, state,
    status IS NOT NULL AND state IS NULL AS pruned
FROM requests LEFT JOIN coordinator.runs_v1 USING (run_id)
WHERE run_id = $1;
