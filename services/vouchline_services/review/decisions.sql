-- name: add
-- The first decision on a pause is the one that counts.
WITH added AS (
    INSERT INTO decisions (review_id, run_id, decision)
    SELECT * FROM unnest($1::text[], $2::text[], $3::text[])
    ON CONFLICT DO NOTHING
    RETURNING run_id, decision
), off_the_queue AS (
    UPDATE screenings SET status = 'running'
    WHERE run_id IN (SELECT run_id FROM added) AND status = 'paused_for_human_review'
)
SELECT decision FROM added;

-- name: find
SELECT decision FROM decisions WHERE review_id = $1;
