-- Workers' checkpoints and messages. They change no run, so the coordinator doesn't have them.
CREATE TABLE review.notes (
    position bigint GENERATED ALWAYS AS IDENTITY,
    run_id text REFERENCES store.keys ON DELETE CASCADE,
    -- The artifact.
    note text,
    PRIMARY KEY (run_id, note)
);
