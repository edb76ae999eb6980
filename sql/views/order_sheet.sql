-- One row per product and week of each retailer's newest forecast, as `shelfcast export` writes it.
SELECT
    retailer,
    product_code,
    s.product_name,
    s.category,
    s.sku,
    f.week_start,
    round(f.forecast, 2) AS forecast,
    round(f.q10, 2) AS q10,
    round(f.q90, 2) AS q90,
    f.promo_status,
    round(f.baseline, 2) AS baseline,
    round(f.uplift, 2) AS uplift,
    f.basis
FROM latest_forecast AS f
JOIN products AS s USING (retailer, product_code)
ORDER BY retailer, product_code, f.week_start
