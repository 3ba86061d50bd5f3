-- Exports of changes that left a gap in all of a source's charts, which a whole copy fills.
CREATE TABLE intake.damaged_exports (
    -- A keyed hash of the source's name, or '' without one.
    source text,
    -- In seconds since 1970.
    exported_at double precision,
    PRIMARY KEY (source, exported_at)
);
