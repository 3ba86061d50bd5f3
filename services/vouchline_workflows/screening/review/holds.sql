-- name: decided
-- On the run's own patient, or on patient $2.
-- A decision counts from when it is stored, unless its run was cancelled before taking it in.
SELECT * FROM (
    SELECT asked.run_id AS asked, other.run_id, thread, decisions.decision, entry,
        other.trials, other.named_trials, other.searched, asked.trials AS wanted,
        row_number() OVER alike AS place, count(*) OVER alike AS places
    FROM screenings AS asked
    -- A run's key is the first to know that its patient was merged.
    JOIN store.keys AS own ON own.id = asked.run_id
    JOIN store.keys AS others
        ON others.belongs_to = coalesce($2, own.belongs_to) AND others.id <> own.id
    JOIN screenings AS other ON other.run_id = others.id
    JOIN decisions ON decisions.run_id = other.run_id
    JOIN requests ON requests.run_id = other.run_id
    LEFT JOIN governance.screening_log_v1 AS log ON log.run_id = other.run_id
    WHERE asked.run_id = ANY($1) AND other.trials && asked.trials AND other.status <> 'cancelled'
    WINDOW alike AS (
        PARTITION BY asked.run_id, other.trials, other.status, other.recommendation, other.referred
        ORDER BY decided_at ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
    )
) AS decided
-- Of very many that are alike, the first and the last say all.
WHERE place <= 10 OR place > places - 10;

-- name: patients
-- The run's own, and those who are flagged as likely duplicates of them or of each other.
SELECT patient_id, patient_id = belongs_to AS is_own, label, record, imported, changed_at, EXISTS (
    -- A record that came with another request may know of a death before any import does.
    SELECT FROM screenings AS other
    WHERE other.patient_id = patient.patient_id AND has_died
        AND superseded_by IS NULL AND status <> 'cancelled'
        AND (NOT imported OR other.created_at > changed_at)
) AS is_reported_dead
FROM store.keys JOIN intake.patients_v1 AS patient ON patient_id = ANY(belongs_to || ARRAY(
    SELECT other_id FROM intake.duplicate_chains_v1 AS chain WHERE chain.patient_id = belongs_to
))
WHERE id = $1;
