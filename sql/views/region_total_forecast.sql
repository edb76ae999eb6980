-- One row per origin, week and region: all products summed.
SELECT
    f.retailer,
    f.origin,
    f.lag,
    f.week_start,
    f.region_code,
    sum(f.forecast) AS forecast,
    sum(f.uplift) AS uplift
FROM region_forecast AS f
GROUP BY ALL
