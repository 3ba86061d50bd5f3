-- name: count
SELECT count(*) FROM intake.duplicates_v1;

-- name: of
SELECT CASE WHEN patient_id = own THEN other_id ELSE patient_id END
FROM intake.duplicates_v1,
    coalesce((SELECT merged_into FROM intake.merged_v1 WHERE patient_id = $1), $1) AS own
WHERE own IN (patient_id, other_id) ORDER BY 1;

-- name: page
SELECT why, CASE WHEN one.created_at <= other.created_at THEN ARRAY[one.label, other.label]
    ELSE ARRAY[other.label, one.label] END AS labels
FROM intake.duplicates_v1 AS pair
JOIN intake.patients_v1 AS one ON one.patient_id = pair.patient_id
JOIN intake.patients_v1 AS other ON other.patient_id = pair.other_id
ORDER BY greatest(one.created_at, other.created_at) DESC, pair.patient_id, pair.other_id
OFFSET $1 LIMIT $2;

-- name: patient
SELECT patient_id, synthetic FROM intake.patients_v1
WHERE patient_id = coalesce((SELECT merged_into FROM intake.merged_v1 WHERE patient_id = $1), $1);
