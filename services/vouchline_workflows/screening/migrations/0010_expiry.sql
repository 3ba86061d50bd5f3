-- When time alone may lift what rules the patient out of one of the trials. It can be a birthday,
-- so it is encrypted with the run's key, and review says when it has passed.
ALTER TABLE review.screenings ADD expires bytea, ADD has_expired boolean NOT NULL DEFAULT false;
CREATE INDEX ON review.screenings (run_id)
WHERE has_expired AND superseded_by IS NULL AND outdated IS NULL;

-- Pruned runs were marked and then left. Without the mark they are found again.
UPDATE review.screenings SET outdated = NULL
WHERE outdated IS NOT NULL AND superseded_by IS NULL AND cohort_id IS NULL
    AND NOT EXISTS (SELECT FROM review.due WHERE due.supersedes = screenings.run_id);

CREATE OR REPLACE VIEW review.freshness AS
SELECT run_id, CASE
    WHEN outdated IS NOT NULL THEN outdated
    WHEN superseded_by IS NOT NULL THEN 'replaced'
    WHEN EXISTS (
        SELECT FROM intake.patients_v1 AS patient
        WHERE patient.patient_id = screening.patient_id
            AND imported AND patient.record <> screening.record
            -- A record that came with the request is outdated only by a later import.
            AND (by_patient_id OR changed_at > screening.created_at)
    ) THEN 'record'
    WHEN EXISTS (
        SELECT FROM unnest(trials, protocols) AS assessed (trial_id, protocol)
        JOIN catalog.trials_v1 AS trial USING (trial_id)
        WHERE trial.protocol <> assessed.protocol
    ) THEN 'protocol'
    WHEN screening.compiler IS NULL THEN NULL
    WHEN screening.compiler IS DISTINCT FROM wanted.compiler THEN 'compiler'
    WHEN screening.reader IS DISTINCT FROM wanted.reader THEN 'reader'
    WHEN screening.terminology IS DISTINCT FROM wanted.terminology THEN 'terminology'
    WHEN has_expired THEN 'time'
END AS cause
FROM review.screenings AS screening LEFT JOIN review.wanted_versions AS wanted ON true;
