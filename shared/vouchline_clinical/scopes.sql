-- name: patient_of_run
SELECT belongs_to FROM store.keys WHERE id = $1;

-- name: is_on_a_ward
SELECT wards && $2 FROM intake.patients_v1 WHERE patient_id = $1;

-- name: on_wards
screening.patient_id IN (SELECT patient_id FROM intake.patients_v1 WHERE wards && {})
