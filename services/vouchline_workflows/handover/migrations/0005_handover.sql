CREATE SCHEMA handover;

-- Where earlier versions of a stay's records may be found.
CREATE TABLE handover.snapshots (
    run_id text PRIMARY KEY REFERENCES store.keys ON DELETE CASCADE,
    -- A keyed hash of the patient, the encounter and who supplied them.
    stay text NOT NULL,
    -- The artifact.
    snapshot text NOT NULL,
    taken_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON handover.snapshots (stay, taken_at);

CREATE TABLE review.acknowledgements (
    run_id text REFERENCES store.keys ON DELETE CASCADE,
    reader text,
    made_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (run_id, reader)
);
CREATE INDEX ON review.requests (workflow, created_at) WHERE workflow <> 'screening';
