-- name: tables
SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname = ANY($1) ORDER BY 1;

-- name: empty
SELECT format('TRUNCATE %I.%I', schemaname, tablename) AS statement FROM pg_tables
WHERE schemaname || '.' || tablename = ANY($1) AND schemaname <> 'audit';

-- name: holds_data
SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'audit');

-- name: drop_erased
-- The keys may be newer than the data. What was erased in between stays erased.
DELETE FROM {table} AS own
WHERE own.{column} IS NOT NULL AND NOT EXISTS (SELECT FROM store.keys WHERE id = own.{column}::text);

-- name: drop_unused_keys
-- Keys of what came after the data have nothing to open.
DELETE FROM store.keys
WHERE id <> 'patient-data' AND NOT EXISTS (SELECT FROM ({owned}) AS owned (key_id) WHERE key_id = id);
UPDATE store.keys AS run SET belongs_to = NULL
WHERE belongs_to IS NOT NULL AND NOT EXISTS (SELECT FROM store.keys WHERE id = run.belongs_to);

-- name: references
-- Statements for each foreign key, whichever the backup's release had. The tables' owner may run them.
SELECT format('ALTER TABLE %s DROP CONSTRAINT %I', own, conname) AS remove,
    format('ALTER TABLE %s ADD CONSTRAINT %I %s NOT VALID', own, conname, pg_get_constraintdef(oid))
        AS put_back,
    CASE WHEN confdeltype = 'c' THEN format(
        'DELETE FROM %1$s AS own WHERE (%2$s) IS NOT NULL'
        ' AND NOT EXISTS (SELECT FROM %3$s AS other WHERE (%4$s) = (%2$s))',
        own, own_columns, confrelid::regclass, other_columns
    ) END AS drop_orphans,
    format('ALTER TABLE %s VALIDATE CONSTRAINT %I', own, conname) AS validate
FROM pg_constraint, CAST(conrelid AS regclass) AS own, LATERAL (
    SELECT string_agg(format('own.%I', mine.attname), ', ') AS own_columns,
        string_agg(format('other.%I', theirs.attname), ', ') AS other_columns
    FROM unnest(conkey, confkey) AS pair (mine, theirs)
    JOIN pg_attribute AS mine ON (mine.attrelid, mine.attnum) = (conrelid, pair.mine)
    JOIN pg_attribute AS theirs ON (theirs.attrelid, theirs.attnum) = (confrelid, pair.theirs)
) AS columns
WHERE contype = 'f' AND connamespace IN (SELECT oid FROM pg_namespace WHERE nspname = ANY($1));

-- name: last_steps
SELECT format('SELECT setval(pg_get_serial_sequence(%1$L, %2$L), max(%2$I)) FROM %1$s', name, column_name)
    AS statement
FROM information_schema.columns, format('%I.%I', table_schema, table_name) AS name
WHERE is_identity = 'YES' OR column_default LIKE 'nextval(%'
UNION ALL
SELECT 'DELETE FROM review.sessions' WHERE to_regclass('review.sessions') IS NOT NULL;
