-- name: add_requests
INSERT INTO requests (run_id, workflow, request, fingerprint, thread, built_in, traceparent)
SELECT * FROM unnest(
    $1::text[], $2::text[], $3::text[], $4::text[], $5::text[], $6::boolean[], $7::text[]
)
ON CONFLICT DO NOTHING
RETURNING run_id;

-- name: find
SELECT run_id, request, fingerprint, built_in, traceparent, state,
    status IS NOT NULL AND state IS NULL AS pruned
FROM requests LEFT JOIN coordinator.runs_v1 USING (run_id)
WHERE run_id = ANY($1);
