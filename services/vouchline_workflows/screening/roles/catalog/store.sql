-- name: known
SELECT trial_id, version, protocol, imported_by, trial, corrections
FROM trials WHERE trial_id = ANY($1);

-- name: has_version_by
SELECT EXISTS (SELECT FROM versions WHERE trial_id = $1 AND run_id = $2);

-- name: lock
-- Revisions must commit in order, or a reader that follows them could skip one for good.
SELECT pg_advisory_xact_lock(2, 1);

-- name: save
INSERT INTO trials (
    compiled_with, imported_by, trial_id, version, status, synthetic, title, conditions,
    protocol, trial, criteria, corrections, revision
)
SELECT $1, $2, trial_id, version, status, synthetic, title, conditions,
    protocol, trial, criteria, corrections, position + (SELECT coalesce(max(revision), 0) FROM trials)
FROM unnest(
    $3::text[], $4::text[], $5::text[], $6::boolean[], $7::text[], $8::text[],
    $9::text[], $10::text[], $11::text[], $12::text[]
) WITH ORDINALITY AS given (
    trial_id, version, status, synthetic, title, conditions,
    protocol, trial, criteria, corrections, position
)
ON CONFLICT (trial_id) DO UPDATE
SET compiled_with = excluded.compiled_with, imported_by = excluded.imported_by,
    version = excluded.version, status = excluded.status, synthetic = excluded.synthetic,
    title = excluded.title, conditions = excluded.conditions, protocol = excluded.protocol,
    trial = excluded.trial, criteria = excluded.criteria, corrections = excluded.corrections,
    revision = excluded.revision;

-- name: add_versions
INSERT INTO versions (trial_id, number, protocol, trial, criteria, run_id)
SELECT trial_id, coalesce(latest.number, 0) + 1, trials.protocol, trial, criteria, imported_by
FROM trials LEFT JOIN LATERAL (
    SELECT number, protocol FROM versions WHERE trial_id = trials.trial_id
    ORDER BY number DESC LIMIT 1
) AS latest ON true
WHERE trial_id = ANY($1) AND trials.protocol IS DISTINCT FROM latest.protocol;

-- name: drop_sites
DELETE FROM recruiting_sites WHERE trial_id = ANY($1);

-- name: add_sites
INSERT INTO recruiting_sites (trial_id, place, latitude, longitude)
SELECT * FROM unnest($1::text[], $2::text[], $3::float8[], $4::float8[]);

-- name: compiled_otherwise
SELECT trial_id, version, protocol, imported_by, trial, corrections FROM trials
WHERE compiled_with <> $1 AND trial_id > $2 ORDER BY trial_id LIMIT 50;

-- name: replace_criteria
-- Not if the trial was amended or corrected in the meantime.
UPDATE trials SET criteria = given.criteria, compiled_with = $5
FROM unnest($1::text[], $2::text[], $3::text[], $4::text[])
    AS given (trial_id, trial, protocol, criteria)
WHERE (trials.trial_id, trials.trial, trials.protocol) = (given.trial_id, given.trial, given.protocol);
