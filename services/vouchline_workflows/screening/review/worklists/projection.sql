-- name: add
INSERT INTO screenings (
    run_id, patient_id, by_patient_id, named_trials, searched, supersedes, cohort_id, queued, owner,
    record
) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10);

-- name: behind
SELECT screening.run_id, screening.queued, run.state,
    keys.belongs_to AS patient_id, keys.wrapped,
    decided.run_id AS last_decided, decided.referred,
    decided.assessment AS earlier_assessment, decided.decision AS earlier_decision,
    CASE WHEN earlier.unchanged THEN earlier.assessment END AS last_unchanged,
    earlier.outdated = 'time' AS has_expired
FROM screenings AS screening
JOIN coordinator.runs_v1 AS run USING (run_id)
JOIN store.keys ON keys.id = screening.run_id
LEFT JOIN screenings AS earlier
    ON earlier.run_id = screening.supersedes AND earlier.patient_id = keys.belongs_to
LEFT JOIN screenings AS decided ON decided.run_id = CASE
    WHEN earlier.status IN ('approved', 'rejected') THEN earlier.run_id ELSE earlier.last_decided
END
WHERE screening.run_id = ANY($1)
    AND run.version > screening.version AND run.status <> 'running' AND run.state IS NOT NULL;

-- name: save
UPDATE screenings
SET version = $2, status = $3, patient_id = $4, record = coalesce(record, $5),
    assessment = $6, decision = $7, unchanged = $8, trials = $9, protocols = $10, criteria = $11,
    recommendation = $12, verdicts = $13, obstacles = $14, first_obstacle = $15, one_away = $16,
    rank = $17, no_sign = $18, last_decided = $19, referred = $20,
    compiler = $21, reader = $22, terminology = $23, findings = $24, has_died = $25,
    expires = $26, has_expired = $27
WHERE run_id = $1 AND version < $2;

-- name: share_decisions
-- The latest decision on a patient and trial also stands for a screening that found the same,
-- unless someone asked for that screening afterwards.
UPDATE screenings AS waiting
SET unchanged = true, last_decided = latest.run_id, decision = latest.decision
FROM (
    SELECT DISTINCT ON (undecided.run_id) undecided.run_id AS undecided, decided.*
    FROM screenings AS undecided
    JOIN requests USING (run_id)
    JOIN screenings AS decided
        ON decided.patient_id = undecided.patient_id AND decided.trials && undecided.trials
    JOIN governance.screening_log_v1 AS log ON log.run_id = decided.run_id
    WHERE undecided.patient_id IN (
            SELECT patient_id FROM screenings
            WHERE run_id = ANY($1) AND (queued OR shelf = 'decided')
        )
        AND undecided.shelf IN ('to_review', 'no_sign', 'ruled_out') AND NOT built_in
    ORDER BY undecided.run_id, decided_at DESC
) AS latest
WHERE waiting.run_id = latest.undecided AND waiting.status = 'paused_for_human_review'
    AND latest.status IN ('approved', 'rejected')
    AND latest.findings @> waiting.findings AND waiting.findings <> '{}'
    AND (latest.run_id = ANY($1) OR waiting.run_id = ANY($1) AND waiting.queued)
    -- With the one that it replaces, it has been compared more closely.
    AND latest.run_id IS DISTINCT FROM waiting.last_decided;

-- name: share_referrals
-- Whoever was referred, by any run, isn't signed off among the others.
-- Step by step, or without statistics the plan starts from all who are ruled out.
WITH theirs AS MATERIALIZED (
    SELECT run_id, patient_id, shelf, trials, referred FROM screenings
    WHERE patient_id = ANY(ARRAY(SELECT patient_id FROM screenings WHERE run_id = ANY($1)))
)
UPDATE screenings SET referred = trials
WHERE run_id = ANY(ARRAY(
    SELECT waiting.run_id FROM theirs AS waiting JOIN theirs AS other USING (patient_id)
    WHERE waiting.shelf IN ('no_sign', 'ruled_out') AND other.referred && waiting.trials
));

-- name: link
-- A caller's `supersedes` counts once the later run has assessed the same patient, for as much as
-- the earlier one was asked. A cohort keeps its own.
UPDATE screenings AS earlier SET superseded_by = later.run_id
FROM screenings AS later, requests
WHERE later.run_id = ANY($1) AND earlier.run_id = later.supersedes
    AND requests.run_id = earlier.run_id
    AND earlier.patient_id = later.patient_id AND later.assessment IS NOT NULL
    AND later.trials @> earlier.named_trials AND (later.searched OR NOT earlier.searched)
    AND earlier.superseded_by IS NULL AND earlier.cohort_id IS NULL
RETURNING earlier.run_id, traceparent, earlier.status = 'paused_for_human_review' AS is_open;

-- name: all_behind
SELECT run_id FROM screenings JOIN coordinator.runs_v1 AS run USING (run_id)
WHERE screenings.status NOT IN ('approved', 'rejected', 'cancelled')
    AND run.version > screenings.version AND run.status <> 'running';

-- name: follow_merges
WITH moved_due AS (
    UPDATE due SET patient_id = merged_into
    FROM intake.merged_v1 AS merged WHERE merged.patient_id = due.patient_id
    RETURNING merged_into
), moved AS (
    UPDATE screenings SET patient_id = merged_into
    FROM intake.merged_v1 AS merged WHERE merged.patient_id = screenings.patient_id
    RETURNING merged_into
)
SELECT merged_into FROM moved UNION SELECT merged_into FROM moved_due;

-- name: one_place_in_each_cohort
-- A decided screening keeps the place, so that the next one is compared with it.
WITH ranked AS (
    SELECT run_id, first_value(run_id) OVER (
        PARTITION BY patient_id, cohort_id ORDER BY decision IS NULL, position DESC
    ) AS kept
    FROM screenings WHERE patient_id = ANY($1) AND cohort_id IS NOT NULL AND superseded_by IS NULL
), waiting AS (
    DELETE FROM due WHERE patient_id = ANY($1) AND supersedes IS NULL AND (
        (patient_id, cohort_id) IN (SELECT patient_id, cohort_id FROM screenings JOIN ranked USING (run_id))
        OR EXISTS (
            SELECT FROM due AS other
            WHERE (other.patient_id, other.cohort_id) = (due.patient_id, due.cohort_id)
                AND other.position < due.position
        )
    )
)
UPDATE screenings SET superseded_by = kept
FROM ranked JOIN requests USING (run_id)
WHERE screenings.run_id = ranked.run_id AND ranked.run_id <> kept
RETURNING screenings.run_id, traceparent,
    NOT EXISTS (SELECT FROM decisions WHERE decisions.run_id = screenings.run_id)
        AND status <> 'cancelled' AS is_open;
