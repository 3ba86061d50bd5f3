-- name: may_have_been_there
-- A record that an earlier release imported has no terms, and is opened to see.
SELECT patient_id, record FROM intake.placements_v1 WHERE ward_months && $1 OR ward_months IS NULL;
