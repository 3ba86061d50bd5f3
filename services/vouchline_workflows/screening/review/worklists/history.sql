-- name: standing
SELECT screening.version, screening.owner, screening.cohort_id, screening.last_decided, cause,
    (SELECT thread FROM requests WHERE run_id = screening.supersedes) AS earlier,
    (SELECT thread FROM requests WHERE run_id = screening.superseded_by) AS later,
    before.assessment AS assessed_before, before.record AS record_before
FROM screenings AS screening
JOIN freshness USING (run_id)
LEFT JOIN screenings AS before
    ON before.run_id = screening.supersedes AND before.patient_id = screening.patient_id
WHERE screening.run_id = $1;

-- name: earlier_decision
SELECT screening.unchanged, screening.trials, decided.assessment, decided.decision, thread,
    decided.named_trials, decided.searched,
    ARRAY(
        SELECT unnest(decided.referred)
        -- The patient may have been screened for the same trial on another occasion.
        UNION SELECT trial_id FROM screenings AS other, unnest(other.referred) AS trial_id
        WHERE screening.status = 'paused_for_human_review'
            AND other.patient_id = screening.patient_id AND trial_id = ANY(screening.trials)
        ORDER BY 1
    ) AS referred
FROM screenings AS screening
JOIN screenings AS decided ON decided.run_id = screening.last_decided
JOIN requests ON requests.run_id = decided.run_id
WHERE screening.run_id = $1;
