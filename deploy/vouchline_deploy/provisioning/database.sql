-- name: prepare
-- One provisioner at a time.
SELECT pg_advisory_xact_lock(0, 1);
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
CREATE TABLE IF NOT EXISTS public.migrations (
    name text PRIMARY KEY,
    applied_at timestamptz NOT NULL DEFAULT now()
);

-- name: applied
SELECT name FROM public.migrations;

-- name: mark_applied
INSERT INTO public.migrations (name) VALUES ($1);

-- name: role_exists
SELECT true FROM pg_roles WHERE rolname = $1;

-- name: set_owner_token
-- Deleting the token's file and restarting replaces the token.
INSERT INTO review.tokens (id, hash, name, role) VALUES ('owner', $1, 'Owner', 'admin')
ON CONFLICT (id) DO UPDATE SET hash = excluded.hash, revoked = false
WHERE tokens.hash <> excluded.hash;
