ALTER TABLE review.screenings
    -- For each of `trials`: its protocol version, and a letter for each of the machine's verdicts.
    ADD findings text[] NOT NULL DEFAULT '{}',
    -- By the run's own record, even if after the run's time.
    ADD has_died boolean NOT NULL DEFAULT false;
CREATE INDEX ON review.screenings (patient_id) WHERE has_died;
CREATE INDEX ON review.screenings (patient_id, position DESC) WHERE shelf = 'to_review';
