-- Products that have no sales yet, and what their forecast rests on.
SELECT retailer, product_code, basis, week_start, q10, forecast, q90
FROM latest_forecast
WHERE basis IN ('like-product', 'category')
ORDER BY ALL
