-- name: follow
INSERT INTO followers (run_id, request_id) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: followers
SELECT run_id, request_id FROM followers WHERE run_id = ANY($1);

-- name: of_other_workflows
SELECT run_id, workflow FROM requests WHERE run_id = ANY($1) AND workflow <> $2;
