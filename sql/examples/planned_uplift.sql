-- What each planned promotion is expected to add.
SELECT retailer, product_code, week_start, baseline, uplift
FROM latest_forecast
WHERE promo_status = 'on'
ORDER BY uplift DESC
