-- name: lock
-- The chain has one end, however many audit services run.
SELECT pg_advisory_xact_lock(1, 1);

-- name: end_and_known
SELECT
    (SELECT max(position) FROM events) AS position,
    (SELECT hash FROM events ORDER BY position DESC LIMIT 1) AS hash,
    (SELECT content FROM checkpoints ORDER BY first DESC LIMIT 1) AS checkpoint,
    ARRAY(SELECT digest FROM events WHERE digest = ANY($1)) AS known;

-- name: append
WITH signed AS (INSERT INTO checkpoints (first, content) VALUES (($1::bigint[])[1], $8))
INSERT INTO events (position, logged_at, subject, body, digest, run_id, hash)
SELECT * FROM unnest(
    $1::bigint[], $2::timestamptz[], $3::text[], $4::bytea[], $5::text[], $6::text[], $7::text[]
);
