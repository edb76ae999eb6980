-- One row per calendar week and own SKU, over every retailer's newest forecast.
-- A retailer's week counts, whole, in the Monday-to-Sunday week that holds most of its days.
SELECT
    CAST(date_trunc('week', f.week_start + 3) AS DATE) AS calendar_week,
    s.sku,
    sum(f.forecast) AS forecast,
    sum(f.uplift) AS uplift,
    list(DISTINCT f.retailer ORDER BY f.retailer) AS retailers
FROM latest_forecast AS f
JOIN products AS s USING (retailer, product_code)
GROUP BY 1, 2
