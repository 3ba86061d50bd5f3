-- name: add_note
INSERT INTO notes (run_id, note) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING true;
