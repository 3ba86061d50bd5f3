-- name: standing
SELECT screening.version, screening.owner, screening.cohort_id, cause,
    (SELECT thread FROM requests WHERE run_id = screening.supersedes) AS earlier,
    (SELECT thread FROM requests WHERE run_id = screening.superseded_by) AS later,
    (
        SELECT assessment FROM screenings
        WHERE run_id = screening.supersedes AND patient_id = screening.patient_id
    ) AS assessed_before
FROM screenings AS screening JOIN freshness USING (run_id)
WHERE run_id = $1;
