-- name: changed_since
SELECT revision, trial FROM catalog.trials_v1 WHERE revision > $1 ORDER BY revision LIMIT 500;

-- name: current
SELECT trial_id, trial, criteria FROM catalog.trials_v1 WHERE trial_id = ANY($1);
