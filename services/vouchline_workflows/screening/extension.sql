-- name: holds_synthetic_data
SELECT EXISTS (SELECT FROM intake.patients_v1 WHERE synthetic)
    OR EXISTS (SELECT FROM catalog.trials_v1 WHERE synthetic);
