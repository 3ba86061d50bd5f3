-- name: take_off_the_queue
UPDATE screenings SET status = 'running'
WHERE run_id = ANY($1) AND status = 'paused_for_human_review';
