-- name: page
SELECT position, logged_at, subject, body, run_id, hash FROM audit.events_v1
WHERE position > $1 ORDER BY position LIMIT 1000;

-- name: page_of_run
SELECT position, logged_at, subject, body, run_id, hash FROM audit.events_v1
WHERE position > $1 AND run_id = $2 ORDER BY position LIMIT 1000;
