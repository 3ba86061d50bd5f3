-- name: running
SELECT state FROM coordinator.runs WHERE status = 'running';

-- name: events
-- A report is unanswered when the coordinator's inbox lacks it, and its run wasn't pruned.
SELECT subject, body, events.run_id,
    subject LIKE 'vouchline.log.%' AND split_part(subject, '.', 4) = 'coordinator'
        AND taken.digest IS NULL AND pruned.run_id IS NULL AS unanswered
FROM audit.events
LEFT JOIN (SELECT DISTINCT digest FROM coordinator.inbox) AS taken USING (digest)
LEFT JOIN coordinator.runs AS pruned ON pruned.run_id = events.run_id AND pruned.state IS NULL
ORDER BY position;
