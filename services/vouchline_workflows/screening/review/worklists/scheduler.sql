-- name: room
SELECT $1 - (SELECT count(*) FROM screenings WHERE status = 'running' AND queued)
WHERE EXISTS (SELECT FROM due) AND NOT EXISTS (SELECT FROM wanted_versions WHERE is_recompiling);

-- name: take
WITH taken AS (
    DELETE FROM due
    WHERE position IN (
        -- Someone may be waiting for the one that replaces an outdated run.
        SELECT position FROM due ORDER BY supersedes IS NULL, position
        LIMIT $1 FOR UPDATE SKIP LOCKED
    )
    RETURNING *
)
SELECT taken.*, cohorts.trial_id, cohorts.as_of, earlier.owner, earlier.outdated,
    earlier.record, earlier.decision IS NOT NULL AS is_decided,
    taken.supersedes AS run_id, requests.request, requests.traceparent,
    earlier.status IN ('paused_for_human_review', 'blocked')
        OR earlier.status = 'failed' AND earlier.decision IS NULL AS is_open
FROM taken
LEFT JOIN cohorts USING (cohort_id)
LEFT JOIN screenings AS earlier ON earlier.run_id = taken.supersedes
LEFT JOIN requests ON requests.run_id = taken.supersedes
WHERE earlier.superseded_by IS NULL
ORDER BY taken.position;

-- name: supersede
UPDATE screenings SET superseded_by = given.later
FROM unnest($1::text[], $2::text[]) AS given (earlier, later)
WHERE run_id = given.earlier;
