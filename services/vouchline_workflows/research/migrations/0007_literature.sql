-- What people decide in literature reviews. Rows are only added. A ledger outlasts its runs.
CREATE TABLE review.judgements (
    ledger text,
    stage text,
    position bigint GENERATED ALWAYS AS IDENTITY,
    judgement text NOT NULL,
    PRIMARY KEY (ledger, stage, position)
);
