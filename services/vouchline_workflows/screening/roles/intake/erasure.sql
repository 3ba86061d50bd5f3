-- name: unread_uploads
SELECT DISTINCT run_id, upload FROM erased JOIN review.unclaimed_v1 USING (run_id)
WHERE patient_id = $1 AND workflow = 'screening' AND upload IS NOT NULL;

-- name: clear
DELETE FROM erased WHERE run_id = $1 AND patient_id = $2;
