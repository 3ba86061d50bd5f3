-- name: exists
SELECT true FROM store.keys WHERE id = $1 AND id NOT IN (SELECT run_id FROM requests WHERE run_id = $1);

-- name: runs_of
SELECT id FROM store.keys WHERE belongs_to = $1;
