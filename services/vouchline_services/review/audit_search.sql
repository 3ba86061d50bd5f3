-- name: extent
SELECT first.position AS first, first.logged_at AS begins, last.position AS last, last.logged_at AS ends
FROM (SELECT position, logged_at FROM audit.lookup_v1 ORDER BY position LIMIT 1) AS first,
    (SELECT position, logged_at FROM audit.lookup_v1 ORDER BY position DESC LIMIT 1) AS last;

-- name: positions_of_days
-- An event that was delivered again can be out of the order of time, so each day is asked.
SELECT min(first), max(last)
FROM (
    SELECT greatest(min(day), $1::date) AS since, least(max(day), $2::date) AS until
    FROM audit.lookup_v1
) AS days, generate_series(0, until - since) AS passed, LATERAL (
    SELECT position AS first FROM audit.lookup_v1
    WHERE day >= since + passed AND day <= until ORDER BY day, position LIMIT 1
) AS earliest, LATERAL (
    SELECT position AS last FROM audit.lookup_v1
    WHERE day <= since + passed AND day >= since ORDER BY day DESC, position DESC LIMIT 1
) AS latest;

-- name: runs_beginning
SELECT run_id FROM requests WHERE run_id >= $1 AND run_id < $1 || 'zz' ORDER BY run_id LIMIT $2;

-- name: about_patient
-- An erased patient has no keys, but events that name them still tell which runs were theirs.
WITH naming AS MATERIALIZED (
    SELECT position, run_id FROM audit.lookup_v1 WHERE patients && $1
), runs AS MATERIALIZED (
    SELECT id AS run_id FROM store.keys WHERE belongs_to = ANY($1)
    UNION SELECT run_id FROM naming JOIN requests USING (run_id)
    WHERE workflow NOT IN ('patient_import', 'patient_fetch')
)
SELECT position FROM naming
UNION SELECT position FROM audit.lookup_v1 WHERE run_id = ANY(ARRAY(SELECT run_id FROM runs));

-- name: of_runs
SELECT position FROM audit.lookup_v1 WHERE run_id = ANY($1);

-- name: among
SELECT position FROM audit.lookup_v1
WHERE position = ANY($3) AND position BETWEEN $1 AND $2 AND {conditions}
ORDER BY position DESC LIMIT {limit};

-- name: by_person
-- Comparing whole rows holds the planner to the index, however rare the wanted events are.
SELECT position FROM unnest($3::text[]) AS wanted_person, unnest($4::text[]) AS wanted_type, LATERAL (
    SELECT position FROM audit.lookup_v1
    WHERE person = wanted_person
        AND (type, position) >= (wanted_type, $1) AND (type, position) <= (wanted_type, $2)
        AND {conditions}
    ORDER BY type DESC, position DESC LIMIT {limit}
) AS found
ORDER BY position DESC LIMIT {limit};

-- name: by_type
SELECT position FROM unnest($3::text[]) AS wanted_type, LATERAL (
    SELECT position FROM audit.lookup_v1
    WHERE (type, position) >= (wanted_type, $1) AND (type, position) <= (wanted_type, $2)
        AND {conditions}
    ORDER BY type DESC, position DESC LIMIT {limit}
) AS found
ORDER BY position DESC LIMIT {limit};

-- name: latest
SELECT position FROM audit.lookup_v1 WHERE position BETWEEN $1 AND $2 AND {conditions}
ORDER BY position DESC LIMIT {limit};

-- name: links
SELECT events_v1.*, workflow FROM audit.events_v1 LEFT JOIN requests USING (run_id)
WHERE position = ANY($1) ORDER BY position DESC;

-- name: pauses
-- Backwards, so that the request for a decision has the last word.
SELECT * FROM audit.events_v1
WHERE run_id = ANY($1) AND subject LIKE 'vouchline.log.coordinator.%.review.%.v1'
ORDER BY position DESC;
