-- An approval's question to the workers: where is the repository's HEAD? A row lives for seconds.
CREATE TABLE review.heads (
    id text PRIMARY KEY,
    run_id text NOT NULL REFERENCES store.keys ON DELETE CASCADE,
    -- The artifact that names the repository.
    plan text NOT NULL,
    asked_at timestamptz NOT NULL DEFAULT now(),
    head text
);
