-- name: next_runs
SELECT DISTINCT run_id FROM audit.events WHERE run_id > $1 ORDER BY run_id LIMIT 200;

-- name: events
-- With decisions that are committed but not yet audited. In one statement, so that none is missed
-- on its way from the outbox to the audit.
SELECT subject, body FROM audit.events WHERE run_id = ANY($1)
UNION
SELECT subject, body FROM coordinator.outbox WHERE substring(event_id FROM '^(.*)-\d+$') = ANY($1);
