-- name: running
-- A run may wait for a person, or be halted, while another of its steps is at work.
SELECT state FROM coordinator.runs WHERE state LIKE '%"running"%';

-- name: events
-- The audited events, and then those that the outboxes still hold for the audit.
WITH kept AS NOT MATERIALIZED (
    SELECT 0 AS source, position, logged_at, subject, body, digest, run_id FROM audit.events
    UNION ALL
    SELECT * FROM (
        SELECT 1, position, now(), subject, body, digest, NULL FROM review.outbox
        UNION ALL
        SELECT 2, position, now(), subject, body, digest, substring(event_id FROM '^(.*)-\d+$')
        FROM coordinator.outbox
    ) AS held
    WHERE NOT EXISTS (SELECT FROM audit.events WHERE digest = held.digest)
), last_stops AS (
    -- Nothing records which stops review has passed on, and doing so twice is harmless. So it gets
    -- those of the log's last day, and those whose outcome a requester may still look up.
    SELECT DISTINCT ON (run_id) digest
    FROM kept JOIN coordinator.runs USING (run_id)
    WHERE subject LIKE 'vouchline.log.coordinator.review.%'
        AND state IS NOT NULL AND status <> 'running'
        AND (
            logged_at > (SELECT coalesce(max(logged_at), now()) FROM audit.events) - interval '1 day'
            OR logged_at > now() - interval '30 days'
                AND run_id IN (SELECT run_id FROM review.followers)
        )
    ORDER BY run_id, (convert_from(body, 'UTF8')::json ->> 'runversion')::integer DESC
)
SELECT subject, body, kept.run_id, source = 0 AS audited,
    last_stops.digest IS NOT NULL
    -- A report is unanswered when the coordinator's inbox lacks it, and its run wasn't pruned.
    OR subject LIKE 'vouchline.log.%' AND split_part(subject, '.', 4) = 'coordinator'
        AND taken.digest IS NULL AND pruned.run_id IS NULL AS unanswered
FROM kept
LEFT JOIN last_stops USING (digest)
LEFT JOIN (SELECT DISTINCT digest FROM coordinator.inbox) AS taken USING (digest)
LEFT JOIN coordinator.runs AS pruned ON pruned.run_id = kept.run_id AND pruned.state IS NULL
ORDER BY source, position;

-- name: postpone
-- They have just been sent.
UPDATE review.outbox SET resend_at = now() + interval '1 minute';
UPDATE coordinator.outbox SET resend_at = greatest(resend_at, now() + interval '1 minute');
