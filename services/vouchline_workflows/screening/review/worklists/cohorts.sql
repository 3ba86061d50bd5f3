-- name: open
INSERT INTO cohorts (cohort_id, trial_id, as_of, everyone) VALUES ($1, $2, $3, $4)
-- The update also locks the row, so that two starts can't both add the same members.
ON CONFLICT (cohort_id) DO UPDATE SET closed = false;

-- name: unknown_patients
SELECT count(*) FROM unnest($1::text[]) AS wanted
WHERE NOT EXISTS (SELECT FROM intake.patients_v1 WHERE patient_id = wanted);

-- name: add_members
INSERT INTO due (patient_id, cohort_id, requester)
SELECT patient_id, $1, $2
FROM (
    SELECT patient_id FROM intake.patients_v1 WHERE imported AND $3::text[] IS NULL
    UNION SELECT unnest($3)
    EXCEPT SELECT patient_id FROM due WHERE cohort_id = $1
    EXCEPT SELECT patient_id FROM screenings WHERE cohort_id = $1 AND superseded_by IS NULL
) AS newcomers;

-- name: renew_members
-- Those whose screening came to nothing or is outdated, and undecided ones that time has
-- overtaken.
INSERT INTO due (patient_id, cohort_id, supersedes, requester)
SELECT patient_id, cohort_id, run_id, $2
FROM screenings JOIN cohorts USING (cohort_id)
WHERE cohort_id = $1 AND superseded_by IS NULL AND (
    outdated IS NOT NULL
    OR screenings.status = 'cancelled'
    OR dropped AND screenings.status NOT IN ('approved', 'rejected')
    OR screenings.status = 'failed' AND decision IS NULL
    OR screenings.status IN ('paused_for_human_review', 'blocked') AND NOT unchanged
        AND as_of IS NULL AND screenings.created_at < now() - interval '1 day'
)
ON CONFLICT DO NOTHING;

-- name: list
SELECT cohorts.*, title, synthetic, criteria
FROM cohorts JOIN catalog.trials_v1 USING (trial_id)
WHERE cohort_id = coalesce($1, cohort_id)
ORDER BY closed, created_at DESC LIMIT 100;

-- name: counts
WITH current AS (
    SELECT run_id, status, shelf, recommendation, decision,
        no_sign AND outdated IS NULL AS no_sign,
        status = 'running' OR due.position IS NOT NULL AS is_pending
    FROM screenings AS screening LEFT JOIN due ON due.supersedes = run_id
    WHERE {conditions}
)
SELECT count(*) AS started,
    count(*) FILTER (WHERE is_pending) AS pending,
    count(*) FILTER (WHERE recommendation = 'candidate') AS candidate,
    count(*) FILTER (WHERE recommendation = 'needs_information') AS needs_information,
    count(*) FILTER (WHERE recommendation = 'not_eligible') AS not_eligible,
    count(*) FILTER (WHERE recommendation IS NULL AND NOT is_pending) AS unassessed,
    count(*) FILTER (WHERE shelf = 'to_review') AS to_review,
    count(*) FILTER (WHERE no_sign) AS no_sign,
    (SELECT count(*) FROM due WHERE cohort_id = $1 AND supersedes IS NULL) AS waiting,
    (SELECT count(*) FROM intake.patients_v1 WHERE imported) AS imported
FROM current;

-- name: causes
SELECT DISTINCT cause FROM freshness WHERE run_id IN (
    SELECT run_id FROM screenings AS screening
    WHERE {conditions} AND status NOT IN ('running', 'cancelled', 'failed')
);

-- name: members
SELECT criteria, verdicts, CASE WHEN one_away THEN first_obstacle END
FROM screenings AS screening WHERE {conditions} AND verdicts IS NOT NULL AND outdated IS NULL;

-- name: signable
SELECT count(*) FILTER (WHERE is_own) AS to_sign_off,
    count(*) FILTER (WHERE NOT is_own) AS left_to_owners,
    md5(coalesce(sum(hashtextextended(run_id, 0)) FILTER (WHERE is_own), 0)::text)
        AS sign_off_digest,
    array_agg(run_id) FILTER (WHERE is_own AND ${with_ids}) AS run_ids
FROM (
    SELECT run_id, owner IS NULL OR owner = ${caller} AS is_own
    FROM screenings AS screening WHERE {conditions} AND shelf = 'ruled_out'
) AS ruled_out;

-- name: close
-- This waits for any members that are being started, so the next statement sees them.
WITH closed AS (UPDATE cohorts SET closed = true WHERE cohort_id = $1)
DELETE FROM due WHERE cohort_id = $1;

-- name: drop_undecided
UPDATE screenings SET dropped = true
FROM requests
WHERE requests.run_id = screenings.run_id AND cohort_id = $1 AND superseded_by IS NULL
    AND status IN ('running', 'paused_for_human_review', 'blocked', 'failed')
    AND NOT EXISTS (SELECT FROM decisions WHERE decisions.run_id = screenings.run_id)
RETURNING screenings.run_id, traceparent, true AS is_open;

-- name: finalizing
-- They count as pending until their runs stop. A locked row is being told of that already.
UPDATE screenings SET status = 'running'
WHERE run_id IN (
    SELECT run_id FROM screenings
    WHERE run_id = ANY($1) AND status = 'paused_for_human_review'
        AND EXISTS (SELECT FROM decisions WHERE decisions.run_id = screenings.run_id)
    FOR UPDATE SKIP LOCKED
);
