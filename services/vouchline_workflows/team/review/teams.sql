-- name: notes
SELECT note FROM notes WHERE run_id = $1 ORDER BY position;
