-- name: page
-- An erased patient's entries can no longer be read, and have no row in `screenings`.
SELECT page.run_id, entry, thread, label
FROM (
    SELECT run_id, screenings.patient_id, entry, decided_at
    FROM governance.screening_log_v1 AS log JOIN screenings USING (run_id)
    WHERE {conditions}
    ORDER BY decided_at {order}, run_id OFFSET {offset} LIMIT {limit}
) AS page
JOIN requests USING (run_id) JOIN intake.patients_v1 USING (patient_id)
ORDER BY decided_at {order}, run_id;

-- name: count
SELECT count(*) FROM governance.screening_log_v1 JOIN screenings USING (run_id) WHERE {conditions};
