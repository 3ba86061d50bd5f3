-- Each service with an outbox has this table in its own schema, which is its search path.

-- name: add
INSERT INTO outbox (event_id, subject, body, digest)
SELECT * FROM unnest($1::text[], $2::text[], $3::bytea[], $4::text[]);

-- name: drop_audited
-- The lateral join keeps this to index look-ups, however long the audit grows.
DELETE FROM outbox WHERE event_id IN (
    SELECT event_id
    FROM outbox, LATERAL (
        SELECT FROM audit.digests_v1 AS audited WHERE audited.digest = outbox.digest LIMIT 1
    ) AS found
    FOR UPDATE OF outbox SKIP LOCKED
);

-- name: overdue
SELECT event_id, subject, body FROM outbox WHERE resend_at <= now() ORDER BY position LIMIT 256;

-- name: postpone
UPDATE outbox SET resend_at = now() + interval '1 minute' WHERE event_id = ANY($1);
