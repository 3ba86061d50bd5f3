-- Keyed hashes of each ward with each month that the patient spent on it. Null for a record that
-- was imported before these were kept.
ALTER TABLE intake.patients ADD ward_months text[];
CREATE INDEX ON intake.patients USING gin (ward_months);
CREATE INDEX ON intake.patients (patient_id) WHERE ward_months IS NULL AND record IS NOT NULL;

CREATE VIEW intake.placements_v1 AS
SELECT patient_id, record, ward_months
FROM intake.patients WHERE record IS NOT NULL AND imported_by IS NOT NULL;
