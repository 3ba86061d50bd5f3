-- name: ask
INSERT INTO heads (id, run_id, plan) VALUES ($1, $2, $3);

-- name: wanted
SELECT id, plan FROM heads WHERE head IS NULL AND asked_at > now() - interval '1 minute';

-- name: answer
UPDATE heads SET head = $2 WHERE id = $1 AND head IS NULL;

-- name: answered
SELECT head FROM heads WHERE id = $1;

-- name: forget
DELETE FROM heads WHERE id = $1 OR asked_at < now() - interval '1 minute';
