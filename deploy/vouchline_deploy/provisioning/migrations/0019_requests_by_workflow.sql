-- One index serves the list of any workflow's runs.
DROP INDEX review.requests_created_at_idx, review.requests_workflow_created_at_idx;
CREATE INDEX ON review.requests (workflow, created_at);
