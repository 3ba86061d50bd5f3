-- name: add
INSERT INTO store.keys (id, wrapped, belongs_to)
SELECT * FROM unnest($1::text[], $2::bytea[], $3::text[]);

-- name: get
SELECT id, wrapped FROM store.keys WHERE id = ANY($1);

-- name: assign
UPDATE store.keys SET belongs_to = $2 WHERE id = $1;

-- name: destroy
DELETE FROM store.keys WHERE id = $1;
