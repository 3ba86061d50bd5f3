-- name: sync_progress
SELECT progress FROM catalog.syncs_v1 WHERE run_id = $1;
