-- name: page
SELECT * FROM audit.events_v1 WHERE position > $1 ORDER BY position LIMIT 1000;

-- name: page_of_run
SELECT * FROM audit.events_v1 WHERE position > $1 AND run_id = $2 ORDER BY position LIMIT 1000;

-- name: horizon
SELECT content FROM audit.horizon_v1;

-- name: parked
-- Refusals that belong to no run, newest first, each with the message that it refused.
SELECT refusal.body AS refusal, cause.position, cause.logged_at, cause.subject
FROM audit.events_v1 AS refusal
JOIN audit.events_v1 AS cause
    ON cause.digest = substring(encode(refusal.body, 'escape') FROM '"causedigest":"([0-9a-f]{64})"')
WHERE refusal.run_id IS NULL AND refusal.subject = 'vouchline.log.coordinator.audit.input.refused.v1'
ORDER BY refusal.position DESC
LIMIT 1000;
