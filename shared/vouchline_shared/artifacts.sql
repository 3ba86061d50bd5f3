-- name: read
SELECT digest, kind, format, key_id, body, wrapped
FROM store.artifacts LEFT JOIN store.keys ON keys.id = key_id
WHERE digest = ANY($1);

-- name: read_public
-- For a role that holds no keys.
SELECT digest, kind, format, key_id, body FROM store.artifacts WHERE digest = ANY($1);

-- name: write
INSERT INTO store.artifacts (digest, kind, key_id, body, format)
SELECT *, $5::smallint FROM unnest($1::text[], $2::text[], $3::text[], $4::bytea[])
ON CONFLICT DO NOTHING;
