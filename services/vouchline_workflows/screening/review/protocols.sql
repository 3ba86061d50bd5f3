-- name: count
SELECT count(*) FROM catalog.trials_v1 WHERE {conditions};

-- name: list
SELECT trial_id, title, status, synthetic FROM catalog.trials_v1 WHERE {conditions}
ORDER BY revision DESC OFFSET {offset} LIMIT {limit};

-- name: find
SELECT * FROM catalog.trials_v1 WHERE trial_id IN ($1, upper($1)) ORDER BY trial_id <> $1 LIMIT 1;

-- name: version
SELECT protocol FROM catalog.trials_v1 WHERE trial_id = $1;

-- name: then_and_now
SELECT earlier.trial AS then, current.trial AS now
FROM catalog.trials_v1 AS current
LEFT JOIN catalog.versions_v1 AS earlier
    ON earlier.trial_id = current.trial_id AND earlier.protocol = $2
WHERE current.trial_id = $1 AND current.protocol IS DISTINCT FROM $2;

-- name: versions
SELECT number, protocol AS version, made_at, decision
FROM catalog.versions_v1 LEFT JOIN decisions USING (run_id)
WHERE trial_id = $1 ORDER BY number DESC;

-- name: drafts
SELECT run_id, thread, request::json #>> '{inputs,protocol_draft}' AS draft, created_at
FROM requests JOIN coordinator.runs_v1 USING (run_id)
WHERE requests.workflow = 'protocol' AND status = 'paused_for_human_review'
ORDER BY created_at DESC LIMIT 100;
