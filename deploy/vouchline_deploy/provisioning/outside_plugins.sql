-- name: prepare
CREATE TABLE IF NOT EXISTS public.plugins (
    name text PRIMARY KEY,
    position serial,
    -- JSON.
    footprint text NOT NULL
);

-- name: is_kept
SELECT to_regclass('public.plugins') IS NOT NULL;

-- name: all
SELECT footprint FROM public.plugins ORDER BY position;

-- name: save
INSERT INTO public.plugins (name, footprint) VALUES ($1, $2)
ON CONFLICT (name) DO UPDATE SET footprint = excluded.footprint;

-- name: layout
SELECT ARRAY(SELECT nspname::text FROM pg_namespace WHERE nspname !~ '^pg_'),
    ARRAY(SELECT tablename::text FROM pg_tables WHERE schemaname = 'public');
