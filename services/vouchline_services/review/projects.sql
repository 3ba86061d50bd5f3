-- name: recent
SELECT run_id, thread, requests.workflow, status, created_at
FROM requests JOIN coordinator.runs_v1 USING (run_id)
WHERE requests.workflow = ANY($1) AND state IS NOT NULL
ORDER BY created_at DESC LIMIT $2 OFFSET $3;

-- name: has_key
SELECT true FROM store.keys WHERE id = $1;

-- name: kept_under
SELECT belongs_to FROM store.keys WHERE id = $1;

-- name: ensure_key
INSERT INTO store.keys (id, wrapped) VALUES ($1, $2) ON CONFLICT DO NOTHING;
