-- name: same_patient
-- Each id that this patient has or had.
WITH survivor AS (
    SELECT coalesce((SELECT merged_into FROM intake.merged_v1 WHERE patient_id = $1), $1) AS id
)
SELECT id FROM survivor
UNION ALL SELECT patient_id FROM intake.merged_v1 JOIN survivor ON merged_into = id;

-- name: with_number
SELECT patient_id, ARRAY(
    SELECT patient_id FROM intake.merged_v1 WHERE merged_into = found.patient_id ORDER BY 1
) AS merged
FROM intake.patients_v1 AS found WHERE search_keys @> $1 ORDER BY created_at;
