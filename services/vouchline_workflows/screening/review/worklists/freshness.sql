-- name: cause
SELECT cause FROM freshness WHERE run_id = ANY($1) AND cause IS NOT NULL LIMIT 1;

-- name: last_start
SELECT since FROM wanted_versions;

-- name: expired
SELECT run_id FROM screenings
WHERE has_expired AND superseded_by IS NULL AND outdated IS NULL
    AND status NOT IN ('running', 'cancelled', 'failed');

-- name: mark
-- A failed run is left to a person: its referrals may be in doubt.
WITH marked AS (
    UPDATE screenings SET outdated = cause
    FROM freshness, wanted_versions AS wanted
    WHERE freshness.run_id = screenings.run_id AND cause IS NOT NULL AND {conditions}
        AND superseded_by IS NULL AND outdated IS NULL
        AND status NOT IN ('running', 'cancelled', 'failed')
        AND (
            cause <> ALL($1)
            -- Only when it could come out current: the services agree, and one has started since.
            -- So a replica that was left on old code causes no loop.
            OR are_running AND created_at < since
                -- A closed cohort keeps its funnel, until it is started again.
                AND NOT EXISTS (SELECT FROM cohorts WHERE cohort_id = screenings.cohort_id AND closed)
        )
    RETURNING screenings.run_id, patient_id, cohort_id, position, cause
)
INSERT INTO due (patient_id, cohort_id, supersedes, requester)
SELECT patient_id, cohort_id, run_id, 'freshness'
FROM marked LEFT JOIN cohorts USING (cohort_id)
WHERE closed IS NOT TRUE
ORDER BY position
ON CONFLICT DO NOTHING;
