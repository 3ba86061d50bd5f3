-- name: add
-- The first decision on a pause is the one that counts.
INSERT INTO decisions (review_id, run_id, decision)
SELECT * FROM unnest($1::text[], $2::text[], $3::text[])
ON CONFLICT DO NOTHING
RETURNING decision;

-- name: find
SELECT decision FROM decisions WHERE review_id = $1;
