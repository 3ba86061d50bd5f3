-- name: only_for_trials
NOT searched AND upper(named_trials::text)::text[] <@ {}

-- name: screened
screening.patient_id IN (SELECT patient_id FROM screenings WHERE {for_trials})
