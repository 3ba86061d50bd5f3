-- name: exists
SELECT true FROM store.keys WHERE id = $1 AND id NOT IN (SELECT run_id FROM requests WHERE run_id = $1);

-- name: runs_of
SELECT id FROM store.keys
WHERE belongs_to = coalesce((SELECT merged_into FROM intake.merged_v1 WHERE patient_id = $1), $1);

-- name: keyless
SELECT run_id FROM coordinator.runs_v1
WHERE workflow IN ('screening', 'handover')
    AND status IN ('running', 'paused_for_human_review', 'blocked', 'failed')
    AND NOT EXISTS (SELECT FROM store.keys WHERE id = run_id);
