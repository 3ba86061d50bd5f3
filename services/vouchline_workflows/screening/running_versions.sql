-- name: announce
INSERT INTO store.running_versions (compiler, reader, site_files, terminology, is_catching_up)
VALUES ($1, $2, $3, $4, $5)
ON CONFLICT (role) DO UPDATE
SET compiler = $1, reader = $2, site_files = $3, terminology = $4, is_catching_up = $5,
    since = now();

-- name: caught_up
UPDATE store.running_versions SET is_catching_up = false, since = now()
WHERE role = current_user;
