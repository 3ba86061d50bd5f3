-- name: imported
SELECT record, changed_at FROM intake.patients_v1 WHERE patient_id = $1 AND imported;

-- name: patient
SELECT belongs_to, label
FROM store.keys LEFT JOIN intake.patients_v1 ON patient_id = belongs_to WHERE id = $1;

-- name: acknowledge
INSERT INTO acknowledgements (run_id, reader) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING true;

-- name: acknowledgements
SELECT reader, made_at FROM acknowledgements WHERE run_id = $1 ORDER BY made_at;

-- name: recent
SELECT run_id, created_at, patient_id, acknowledged
FROM (
    SELECT run_id, created_at, belongs_to AS patient_id,
        EXISTS (SELECT FROM acknowledgements WHERE run_id = requests.run_id) AS acknowledged
    FROM requests JOIN store.keys ON keys.id = run_id JOIN coordinator.runs_v1 USING (run_id)
    WHERE requests.workflow = 'handover' AND status = 'completed' AND state IS NOT NULL
) AS screening
WHERE {conditions} ORDER BY created_at DESC LIMIT {limit};

-- name: forget_unclaimed
DELETE FROM store.keys WHERE id = $1 AND belongs_to IS NULL;
