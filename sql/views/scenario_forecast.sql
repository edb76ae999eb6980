-- One row per scenario, origin, week and product: the last run of each what-if.
SELECT
    c.retailer,
    c.scenario,
    c.origin,
    f.* EXCLUDE (scenario_id),
    f.forecast - f.published_forecast AS difference,
    c.visible_at AS made_at
FROM stored.scenario_forecast AS f
JOIN (
    SELECT *
    FROM stored.scenarios
    WHERE visible_at <= now()
    QUALIFY visible_at = max(visible_at) OVER (PARTITION BY retailer, scenario, origin)
) AS c USING (scenario_id)
