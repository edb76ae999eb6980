-- One row per origin and week: all products summed.
SELECT
    f.retailer,
    f.origin,
    f.lag,
    f.week_start,
    sum(f.forecast) AS forecast,
    sum(f.uplift) AS uplift
FROM weekly_forecast AS f
GROUP BY ALL
