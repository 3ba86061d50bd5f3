-- name: find
SELECT id, name, role FROM tokens
WHERE hash = $1 AND NOT revoked AND (expires_at IS NULL OR expires_at > now());

-- name: create
INSERT INTO tokens (id, hash, name, role, expires_at)
VALUES ($1, $2, $3, $4, now() + $5::interval)
RETURNING id, name, role, expires_at, revoked;

-- name: list
SELECT id, name, role, expires_at, revoked FROM tokens ORDER BY created_at;

-- name: revoke
UPDATE tokens SET revoked = true WHERE id = $1 RETURNING id, name, role, expires_at, revoked;
