-- name: lock
-- Advisory locks, because a run that is about to start has no row yet. Taking them in one order
-- keeps two coordinators from deadlocking.
SELECT pg_advisory_xact_lock(lock_id)
FROM (SELECT hashtextextended(run_id, 0) AS lock_id FROM unnest($1::text[]) AS run_id ORDER BY 1)
    AS ordered;

-- name: load
-- Runs and inbox entries in one round trip.
SELECT run_id, NULL, state FROM runs WHERE run_id = ANY($1)
UNION ALL
SELECT emitter, event_id, digest
FROM inbox JOIN unnest($2::text[], $3::text[]) AS wanted (emitter, event_id)
    USING (emitter, event_id);

-- name: save
WITH saved AS (
    INSERT INTO runs (run_id, version, workflow, status, state, wake_at)
    SELECT * FROM unnest(
        $1::text[], $2::integer[], $3::text[], $4::text[], $5::text[], $6::timestamptz[]
    )
    ON CONFLICT (run_id) DO UPDATE
    SET version = excluded.version, status = excluded.status, state = excluded.state,
        wake_at = excluded.wake_at, updated_at = now()
)
INSERT INTO inbox (emitter, event_id, digest, run_id)
SELECT * FROM unnest($7::text[], $8::text[], $9::text[], $10::text[])
ON CONFLICT DO NOTHING;

-- name: earliest_timers
SELECT run_id, wake_at FROM runs WHERE wake_at IS NOT NULL ORDER BY wake_at LIMIT 100;
