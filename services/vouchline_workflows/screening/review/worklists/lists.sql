-- name: count
SELECT count(*) FROM screenings AS screening WHERE {conditions};

-- name: page
SELECT screening.*, thread, label,
    (SELECT cause FROM freshness WHERE run_id = screening.run_id) AS cause
FROM (
    SELECT * FROM screenings AS screening WHERE {conditions}
    ORDER BY {order} OFFSET {offset} LIMIT {limit}
) AS screening
JOIN requests USING (run_id)
LEFT JOIN intake.patients_v1 USING (patient_id)
ORDER BY {order};

-- name: once
-- Of a patient's screenings that await review for one trial, the widest is listed; then one that
-- has an owner; then the latest. The inner `screening` is a rival that passes the same conditions.
shelf <> 'to_review' OR cardinality(trials) = 0 OR EXISTS (
    SELECT FROM (SELECT screening.*) AS own, unnest(own.trials) AS trial_id
    WHERE coalesce(trial_id = ANY({{}}::text[]), true) AND NOT EXISTS (
        SELECT FROM screenings AS screening
        WHERE patient_id = own.patient_id AND shelf = 'to_review' AND trial_id = ANY(trials)
            AND (cardinality(trials), owner IS NOT NULL, position)
                > (cardinality(own.trials), own.owner IS NOT NULL, own.position)
            AND {conditions}
    )
)

-- name: count_patients
SELECT count(*) FROM intake.patients_v1 AS screening WHERE {conditions};

-- name: patients
-- Named as the table of screenings is, so that the same conditions apply.
SELECT patient_id, label FROM intake.patients_v1 AS screening WHERE {conditions}
ORDER BY changed_at DESC, patient_id OFFSET {offset} LIMIT {limit};

-- name: shelves
SELECT shelf, count(*) FROM screenings AS screening WHERE {conditions} GROUP BY shelf;

-- name: set_owner
UPDATE screenings SET owner = $2 WHERE run_id = $1 RETURNING run_id;

-- name: owner
SELECT owner FROM screenings WHERE run_id = $1;

-- name: waiting
SELECT wanted, count(run_id), coalesce(extract(epoch FROM now() - min(created_at)), 0)::float8
FROM unnest('{to_review,ruled_out,stuck}'::text[]) AS wanted
LEFT JOIN screenings ON shelf = wanted AND superseded_by IS NULL
GROUP BY wanted;
