-- One row per origin, week and category. Products without one are summed under NULL.
SELECT
    p.retailer,
    p.origin,
    f.lag,
    f.week_start,
    s.category,
    sum(f.forecast) AS forecast,
    sum(f.uplift) AS uplift
FROM stored.weekly_forecast AS f
JOIN stored.products AS s USING (publication_id, product_code)
JOIN publications AS p USING (publication_id)
WHERE p.is_newest
GROUP BY ALL
