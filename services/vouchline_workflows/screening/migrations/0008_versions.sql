-- What each role that screens was last started with. Review's row says what is wanted: its own
-- code, and the site's files of terms as they are now.
CREATE TABLE store.running_versions (
    role text PRIMARY KEY DEFAULT current_user,
    compiler text NOT NULL,
    reader text NOT NULL,
    site_files text NOT NULL,
    -- Null for review, which loads no terms.
    terminology text,
    -- The catalog, while it compiles its trials anew.
    is_catching_up boolean NOT NULL,
    since timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE store.running_versions ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_row ON store.running_versions USING (role = current_user);

CREATE VIEW catalog.recompiling_v1 AS
SELECT trial_id FROM catalog.trials
WHERE NOT EXISTS (
    SELECT FROM store.running_versions
    WHERE role = 'vouchline_catalog'
        AND (NOT is_catching_up OR compiled_with = compiler || ' ' || terminology)
);

-- One row: what a current assessment is made with, and whether the services would make one.
CREATE VIEW review.wanted_versions AS
SELECT wanted.compiler, wanted.reader,
    -- Null until eligibility has loaded the site's files as they are now.
    max(running.terminology) FILTER (
        WHERE running.role = 'vouchline_eligibility' AND running.site_files = wanted.site_files
    ) AS terminology,
    -- Review, intake, catalog, retrieval, eligibility and verifier.
    count(*) = 6 AND count(DISTINCT running.terminology) = 1
        AND count(DISTINCT (running.compiler, running.reader, running.site_files)) = 1
        AS are_running,
    bool_or(running.is_catching_up) AS is_recompiling,
    max(running.since) AS since
FROM store.running_versions AS wanted, store.running_versions AS running
WHERE wanted.role = 'vouchline_review'
GROUP BY wanted.compiler, wanted.reader;

-- What made the assessment. Null until there is one, and empty where it wasn't recorded.
ALTER TABLE review.screenings ADD compiler text, ADD reader text, ADD terminology text;
UPDATE review.screenings SET compiler = '', reader = '', terminology = ''
WHERE assessment IS NOT NULL OR status = 'blocked';

CREATE OR REPLACE VIEW review.freshness AS
SELECT run_id, CASE
    WHEN outdated IS NOT NULL THEN outdated
    WHEN superseded_by IS NOT NULL THEN 'replaced'
    WHEN EXISTS (
        SELECT FROM intake.patients_v1 AS patient
        WHERE patient.patient_id = screening.patient_id
            AND imported AND patient.record <> screening.record
            -- A record that came with the request is outdated only by a later import.
            AND (by_patient_id OR changed_at > screening.created_at)
    ) THEN 'record'
    WHEN EXISTS (
        SELECT FROM unnest(trials, protocols) AS assessed (trial_id, protocol)
        JOIN catalog.trials_v1 AS trial USING (trial_id)
        WHERE trial.protocol <> assessed.protocol
    ) THEN 'protocol'
    WHEN screening.compiler IS NULL THEN NULL
    WHEN screening.compiler IS DISTINCT FROM wanted.compiler THEN 'compiler'
    WHEN screening.reader IS DISTINCT FROM wanted.reader THEN 'reader'
    WHEN screening.terminology IS DISTINCT FROM wanted.terminology THEN 'terminology'
END AS cause
FROM review.screenings AS screening LEFT JOIN review.wanted_versions AS wanted ON true;
