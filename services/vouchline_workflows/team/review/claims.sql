-- name: under_way
SELECT run_id FROM requests JOIN coordinator.runs_v1 USING (run_id)
WHERE requests.workflow = 'team' AND status = 'running'
ORDER BY created_at;
