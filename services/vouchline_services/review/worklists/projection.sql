-- name: add
INSERT INTO screenings (
    run_id, patient_id, by_patient_id, named_trials, searched, supersedes, cohort_id, queued, owner
) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9);

-- name: behind
SELECT screening.run_id, screening.queued, run.state,
    (SELECT belongs_to FROM store.keys WHERE id = screening.run_id) AS patient_id,
    earlier.assessment AS earlier_assessment,
    -- Whose word stands if nothing has changed.
    CASE WHEN earlier.status IN ('approved', 'rejected') OR earlier.unchanged
        THEN earlier.decision END AS earlier_decision
FROM screenings AS screening
JOIN coordinator.runs_v1 AS run USING (run_id)
LEFT JOIN screenings AS earlier ON earlier.run_id = screening.supersedes
WHERE screening.run_id = ANY($1)
    AND run.version > screening.version AND run.status <> 'running' AND run.state IS NOT NULL;

-- name: save
UPDATE screenings
SET version = $2, status = $3, patient_id = $4, record = $5, assessment = $6, decision = $7,
    unchanged = $8, trials = $9, protocols = $10, criteria = $11,
    recommendation = $12, verdicts = $13, obstacles = $14, first_obstacle = $15, one_away = $16,
    rank = $17
WHERE run_id = $1 AND version < $2;

-- name: link
-- A caller's `supersedes` counts once it is known to be the same patient. A cohort keeps its own.
UPDATE screenings AS earlier SET superseded_by = later.run_id
FROM screenings AS later
WHERE later.run_id = ANY($1) AND earlier.run_id = later.supersedes
    AND earlier.patient_id = later.patient_id
    AND earlier.superseded_by IS NULL AND earlier.cohort_id IS NULL;

-- name: all_behind
SELECT run_id FROM screenings JOIN coordinator.runs_v1 AS run USING (run_id)
WHERE screenings.status NOT IN ('approved', 'rejected', 'cancelled')
    AND run.version > screenings.version AND run.status <> 'running';
