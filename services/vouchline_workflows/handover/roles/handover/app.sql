-- name: earlier
SELECT snapshot FROM snapshots WHERE stay = $1 AND run_id <> $2 ORDER BY taken_at DESC LIMIT 30;

-- name: add
INSERT INTO snapshots (run_id, stay, snapshot) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING;
