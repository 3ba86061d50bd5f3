-- Deletions of what no chart held, since the older export that adds it may still come.
CREATE TABLE intake.deletions (
    -- Keyed hashes of the source's name ('' without one), and of the resource's type and id.
    source text,
    resource bigint,
    -- When the export was made, in seconds since 1970.
    deleted_at double precision NOT NULL,
    PRIMARY KEY (source, resource)
);
