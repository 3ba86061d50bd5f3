-- name: known
SELECT trial_id, version, imported_by FROM trials WHERE trial_id = ANY($1);

-- name: lock
-- Revisions must commit in order, or a reader that follows them could skip one for good.
SELECT pg_advisory_xact_lock(2, 1);

-- name: save
INSERT INTO trials (trial_id, version, status, trial, criteria, compiled_with, imported_by, revision)
SELECT trial_id, version, status, trial, criteria, $6, $7,
    position + (SELECT coalesce(max(revision), 0) FROM trials)
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[], $5::text[])
    WITH ORDINALITY AS given (trial_id, version, status, trial, criteria, position)
ON CONFLICT (trial_id) DO UPDATE
SET version = excluded.version, status = excluded.status, trial = excluded.trial,
    criteria = excluded.criteria, compiled_with = excluded.compiled_with,
    imported_by = excluded.imported_by, revision = excluded.revision;

-- name: compiled_otherwise
SELECT trial_id, trial FROM trials
WHERE compiled_with <> $1 AND trial_id > $2 ORDER BY trial_id LIMIT 50;

-- name: replace_criteria
-- Not if the trial was amended in the meantime.
UPDATE trials SET criteria = given.criteria, compiled_with = $4
FROM unnest($1::text[], $2::text[], $3::text[]) AS given (trial_id, trial, criteria)
WHERE trials.trial_id = given.trial_id AND trials.trial = given.trial;
