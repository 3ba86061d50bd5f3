-- name: lock_source
-- Work on one id waits its turn, and all such work waits for a merge or an erasure.
SELECT pg_advisory_xact_lock_shared(15, 0), pg_advisory_xact_lock(hashtextextended($1, 2));

-- name: lock_register
SELECT pg_advisory_xact_lock(15, 0);

-- name: lock_patient
SELECT FROM patients WHERE patient_id = $1 FOR UPDATE;

-- name: charts
SELECT chart_id, patient_id, source, source_key, traits, record, history, imported_by, changed_at
FROM charts WHERE {condition} ORDER BY joined_at, chart_id {limit};

-- name: note_deletions
INSERT INTO deletions (source, resource, deleted_at) SELECT $1, unnest($2::bigint[]), $3
ON CONFLICT (source, resource) DO UPDATE SET deleted_at = greatest(deletions.deleted_at, $3);

-- name: has_deletions
SELECT true FROM deletions WHERE source = $1 LIMIT 1;

-- name: deletions
SELECT resource, deleted_at FROM deletions WHERE source = $1 AND resource = ANY($2);

-- name: note_damaged
INSERT INTO damaged_exports (source, exported_at) VALUES ($1, $2) ON CONFLICT DO NOTHING;

-- name: was_damaged
SELECT true FROM damaged_exports WHERE source = $1 AND exported_at = $2;

-- name: imported_from
SELECT chart_id, source_key FROM charts
WHERE source IS NOT DISTINCT FROM $1 AND imported_by IS NOT NULL ORDER BY chart_id;

-- name: add_patient
INSERT INTO patients (patient_id) VALUES ($1);

-- name: is_taken
SELECT true FROM patients WHERE patient_id = $1;

-- name: add_chart
INSERT INTO charts (patient_id, source_key, traits) VALUES ($1, $2, $3) RETURNING chart_id;

-- name: set_chart
UPDATE charts
SET record = $2, traits = $3, imported_by = $4, clues = $5, holds = $6, changed_at = now()
WHERE chart_id = $1;

-- name: set_history
UPDATE charts SET source = coalesce($2, source), history = $3 WHERE chart_id = $1;

-- name: set_clues
UPDATE charts SET clues = $2, holds = $3 WHERE chart_id = $1 AND clues IS NULL;

-- name: set_record
-- A record that came with a screening request never replaces an imported one.
UPDATE patients
SET record = $2, label = $3, synthetic = $4, imported_by = $5, search_keys = $7, changed_at = now(),
    ward_months = $8,
    -- Only an import can put a patient within reach of a ward's token.
    wards = CASE WHEN $5::text IS NULL THEN '{}' ELSE $6::text[] END
WHERE patient_id = $1
    AND CASE WHEN $5::text IS NULL THEN imported_by IS NULL
        ELSE imported_by IS NULL OR record <> $2 END;

-- name: survivor
SELECT coalesce(merged_into, patient_id) FROM patients WHERE patient_id = $1;

-- name: current
SELECT survivor.record, survivor.label
FROM patients AS asked
JOIN patients AS survivor ON survivor.patient_id = coalesce(asked.merged_into, asked.patient_id)
WHERE asked.patient_id = $1 AND survivor.record IS NOT NULL;

-- name: owner
SELECT belongs_to FROM store.keys WHERE id = $1;

-- name: move_chart
UPDATE charts SET patient_id = $2, history = $3, joined_at = now() WHERE chart_id = $1;

-- name: merge
-- Whatever asks whose run it is asks its key, so the runs go over at once, referrals and all.
WITH keys AS (
    UPDATE store.keys SET belongs_to = $2 WHERE id = $1 OR belongs_to = $1
), pairs AS (
    DELETE FROM duplicates WHERE patient_id = $1 OR other_id = $1
    RETURNING CASE WHEN patient_id = $1 THEN other_id ELSE patient_id END AS third, why
), moved AS (
    INSERT INTO duplicates (patient_id, other_id, why)
    SELECT least(third, $2), greatest(third, $2), why FROM pairs WHERE third <> $2
    ON CONFLICT DO NOTHING
)
UPDATE patients SET merged_into = $2, record = NULL, label = NULL, search_keys = '{}', wards = '{}',
    ward_months = '{}'
WHERE patient_id = $1 OR merged_into = $1;

-- name: flag
INSERT INTO duplicates (patient_id, other_id, why)
SELECT least($1::text, other), greatest($1, other), why
FROM unnest($2::text[], $3::text[]) AS found (other, why)
JOIN patients ON patients.patient_id = other AND record IS NOT NULL
WHERE other <> $1 AND EXISTS (SELECT FROM patients WHERE patient_id = $1 AND record IS NOT NULL)
ORDER BY 1, 2
ON CONFLICT DO NOTHING;

-- name: keep_apart
INSERT INTO duplicates (patient_id, other_id) VALUES (least($1::text, $2::text), greatest($1, $2))
ON CONFLICT (patient_id, other_id) DO UPDATE SET why = NULL;

-- name: pairs
SELECT CASE WHEN patient_id = $1 THEN other_id ELSE patient_id END AS other, why
FROM duplicates WHERE patient_id = $1 OR other_id = $1 ORDER BY 1;

-- name: note_erased
INSERT INTO erased (run_id, patient_id, source_key, traits)
SELECT run_id, $2, source_key, traits
FROM charts, review.unclaimed_v1 JOIN store.keys ON keys.id = run_id
WHERE patient_id = $1
-- A run may end, and lose its key, meanwhile.
FOR KEY SHARE OF keys;

-- name: erased
SELECT ARRAY(SELECT traits FROM erased WHERE run_id = $1 AND source_key = $2)
FROM store.keys WHERE id = $1;

-- name: forget_erased
DELETE FROM erased WHERE run_id = $1;

-- name: remove
DELETE FROM patients WHERE patient_id = $1 OR merged_into = $1;
