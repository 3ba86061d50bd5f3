-- name: sealed
SELECT run_id, expires, wrapped FROM screenings JOIN store.keys ON keys.id = run_id
WHERE expires IS NOT NULL AND {conditions};

-- name: expire
-- Unless an override has changed the time meanwhile.
UPDATE screenings SET has_expired = true WHERE run_id = $1 AND expires = $2;
