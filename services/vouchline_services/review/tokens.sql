-- name: find
SELECT * FROM tokens
WHERE hash = $1 AND NOT revoked AND (expires_at IS NULL OR expires_at > now());

-- name: create
INSERT INTO tokens (id, hash, name, role, expires_at, scope, without)
VALUES ($1, $2, $3, $4, now() + $5::interval, $6, $7)
RETURNING id;

-- name: get
SELECT * FROM tokens WHERE id = $1;

-- name: list
SELECT * FROM tokens ORDER BY created_at;

-- name: revoke
UPDATE tokens SET revoked = true WHERE id = $1 AND NOT revoked RETURNING id;

-- name: remember_person
INSERT INTO people (id, name) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET name = $2;

-- name: names
SELECT id, name FROM tokens WHERE id = ANY($1) UNION ALL SELECT id, name FROM people WHERE id = ANY($1);

-- name: find_by_id
SELECT * FROM tokens WHERE id = $1 AND NOT revoked AND (expires_at IS NULL OR expires_at > now());

-- name: everyone
SELECT id, name FROM tokens UNION ALL SELECT id, name FROM people;

-- name: reviewers
SELECT id, name FROM tokens
WHERE role IN ('reviewer', 'admin') AND NOT revoked AND (expires_at IS NULL OR expires_at > now())
UNION ALL SELECT id, name FROM people
ORDER BY name;
