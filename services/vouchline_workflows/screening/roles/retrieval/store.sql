-- name: changed_since
SELECT revision, trial FROM catalog.trials_v1 WHERE revision > $1 ORDER BY revision LIMIT 500;

-- name: current
SELECT trial_id, trial, criteria, protocol FROM catalog.trials_v1 WHERE trial_id = ANY($1);

-- name: are_being_recompiled
SELECT EXISTS (SELECT FROM catalog.recompiling_v1 WHERE trial_id = ANY($1));

-- name: near
-- Each trial's nearest recruiting site, by the haversine formula. A degree of latitude is 111 km.
SELECT DISTINCT ON (trial_id) trial_id, place, km
FROM catalog.recruiting_sites_v1, LATERAL (
    SELECT 2 * 6371 * asin(least(1, sqrt(
        sind((latitude - $1) / 2) ^ 2 + cosd($1) * cosd(latitude) * sind((longitude - $2) / 2) ^ 2
    ))) AS km
) AS distance
WHERE latitude BETWEEN $1 - $3::float8 / 111 AND $1 + $3 / 111 AND km <= $3
ORDER BY trial_id, km;
