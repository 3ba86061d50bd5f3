-- name: add
-- One at a time, so that a judgement's place in its ledger never shifts.
WITH turn AS MATERIALIZED (SELECT pg_advisory_xact_lock(hashtextextended($1, 0)))
INSERT INTO judgements (ledger, stage, judgement)
SELECT $1, stage, judgement
FROM turn, unnest($2::text[], $3::text[]) WITH ORDINALITY AS made (stage, judgement, number)
ORDER BY number;

-- name: of_stage
SELECT judgement FROM judgements WHERE ledger = $1 AND stage = $2 ORDER BY position;

-- name: is_decided
SELECT true FROM decisions WHERE review_id = $1;
