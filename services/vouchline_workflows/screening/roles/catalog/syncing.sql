-- name: latest
-- The run's own, if an earlier attempt left one.
SELECT run_id = $1 AS is_own, progress FROM syncs WHERE query = $2
ORDER BY is_own DESC, updated_at DESC LIMIT 1;

-- name: save
INSERT INTO syncs (run_id, query, progress) VALUES ($1, $2, $3)
ON CONFLICT (run_id) DO UPDATE SET progress = $3, updated_at = now();
