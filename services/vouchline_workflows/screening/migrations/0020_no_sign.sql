-- Stored screenings have no target, and stay on their shelves until they are done again.
ALTER TABLE review.screenings
    ADD no_sign boolean NOT NULL DEFAULT false,
    DROP shelf;
ALTER TABLE review.screenings ADD shelf text NOT NULL GENERATED ALWAYS AS (
    CASE
        WHEN status IN ('approved', 'rejected') THEN 'decided'
        WHEN status IN ('blocked', 'failed') THEN 'stuck'
        WHEN status <> 'paused_for_human_review' OR outdated IS NOT NULL OR dropped THEN 'all'
        WHEN unchanged THEN 'unchanged'
        WHEN cohort_id IS NULL OR referred <> '{}' THEN 'to_review'
        WHEN recommendation = 'not_eligible' THEN 'ruled_out'
        WHEN no_sign THEN 'no_sign'
        ELSE 'to_review'
    END
) STORED;

-- They keep their order, among the trials without a target or those who are ruled out.
UPDATE review.screenings
SET rank = rank + CASE recommendation WHEN 'not_eligible' THEN 78000000 ELSE 50000000 END
WHERE rank IS NOT NULL;

CREATE INDEX ON review.screenings (shelf, rank, position) WHERE superseded_by IS NULL;
CREATE INDEX ON review.screenings (patient_id, position DESC) WHERE shelf = 'to_review';
