-- name: add
-- The first decision on a pause is the one that counts.
INSERT INTO decisions (review_id, run_id, decision) VALUES ($1, $2, $3)
ON CONFLICT DO NOTHING
RETURNING review_id;

-- name: find
SELECT decision FROM decisions WHERE review_id = $1;
