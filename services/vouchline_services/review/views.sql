-- name: screening_log
SELECT run_id, entry, thread
FROM governance.screening_log_v1 JOIN requests USING (run_id)
-- An erased patient's entries can no longer be read.
WHERE EXISTS (SELECT FROM store.artifacts WHERE digest = entry)
ORDER BY decided_at, run_id
OFFSET $1 LIMIT $2;
