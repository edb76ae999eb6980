-- How live forecasts have done, by lag and promotion status, beside repeating last week.
SELECT
    retailer,
    lag,
    promo_status,
    sum(abs_error) / sum(actual) AS wmape,
    sum(naive_abs_error) / sum(actual) AS naive_wmape
FROM forecast_accuracy
GROUP BY ALL
ORDER BY ALL
