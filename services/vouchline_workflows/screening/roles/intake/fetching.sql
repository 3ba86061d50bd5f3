-- name: find_job
SELECT job FROM exports WHERE run_id = $1;

-- name: add_job
INSERT INTO exports (run_id, job) VALUES ($1, $2) ON CONFLICT (run_id) DO UPDATE SET job = $2;

-- name: drop_job
DELETE FROM exports WHERE run_id = $1;
