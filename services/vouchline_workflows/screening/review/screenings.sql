-- name: patient
-- The id of a merged patient stands for the survivor.
SELECT synthetic FROM intake.patients_v1
WHERE patient_id = coalesce((SELECT merged_into FROM intake.merged_v1 WHERE patient_id = $1), $1);

-- name: trials
-- People write "nct01234567" as often as "NCT01234567". An exact match comes first.
SELECT DISTINCT ON (wanted) wanted, trial_id
FROM unnest($1::text[]) AS wanted JOIN catalog.trials_v1 ON trial_id IN (wanted, upper(wanted))
ORDER BY wanted, trial_id <> wanted;
