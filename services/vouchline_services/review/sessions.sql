-- name: add
WITH expired AS (DELETE FROM sessions WHERE expires_at < now())
INSERT INTO sessions (hash, is_link, token_id, person, expires_at)
VALUES ($1, $2, $3, $4, now() + $5::interval);

-- name: find
SELECT token_id, person FROM sessions WHERE hash = $1 AND NOT is_link AND expires_at > now();

-- name: use_link
DELETE FROM sessions WHERE hash = $1 AND is_link AND expires_at > now() RETURNING token_id, person;

-- name: end
DELETE FROM sessions WHERE hash = $1;
