-- name: cause
SELECT cause FROM freshness WHERE run_id = $1;

-- name: mark
-- A failed run is left to a person: its referrals may be in doubt.
WITH marked AS (
    UPDATE screenings SET outdated = cause
    FROM freshness
    WHERE freshness.run_id = screenings.run_id AND cause IS NOT NULL AND {conditions}
        AND superseded_by IS NULL AND outdated IS NULL
        AND status NOT IN ('running', 'cancelled', 'failed')
    RETURNING screenings.run_id, patient_id, cohort_id, position
)
INSERT INTO due (patient_id, cohort_id, supersedes, requester)
SELECT patient_id, cohort_id, run_id, 'freshness'
FROM marked LEFT JOIN cohorts USING (cohort_id)
WHERE coalesce(
    NOT closed,
    (SELECT state IS NOT NULL FROM coordinator.runs_v1 WHERE run_id = marked.run_id)
)
ORDER BY position
ON CONFLICT DO NOTHING;
