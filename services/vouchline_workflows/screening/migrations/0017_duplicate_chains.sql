-- Each patient with all whom a chain of flags leads to, less those whom a person has kept apart
-- from them. It is lateral so that asking about one patient walks only their chain.
CREATE VIEW intake.duplicate_chains_v1 AS
SELECT own.patient_id, linked.other_id
FROM intake.patients AS own, LATERAL (
    WITH RECURSIVE reached (other_id) AS (
        SELECT own.patient_id
        UNION
        SELECT CASE reached.other_id WHEN pair.patient_id THEN pair.other_id ELSE pair.patient_id END
        FROM reached
        JOIN intake.duplicates_v1 AS pair ON reached.other_id IN (pair.patient_id, pair.other_id)
    )
    SELECT other_id FROM reached
) AS linked
WHERE linked.other_id <> own.patient_id AND NOT EXISTS (
    SELECT FROM intake.duplicates AS apart
    WHERE apart.why IS NULL
        AND apart.patient_id = least(own.patient_id, linked.other_id)
        AND apart.other_id = greatest(own.patient_id, linked.other_id)
);
