-- One row per origin, lag and promotion status ('all' too): how the first live forecast did.
SELECT
    *,
    abs_error / nullif(actual, 0) AS wmape,
    forecast / nullif(actual, 0) - 1 AS bias,
    naive_abs_error / nullif(actual, 0) AS naive_wmape
FROM (
    SELECT
        retailer,
        origin,
        lag,
        week_start,
        coalesce(promo_status, 'all') AS promo_status,
        sum(actual) AS actual,
        sum(forecast) AS forecast,
        sum(abs(forecast - actual)) AS abs_error,
        sum(abs(naive - actual)) AS naive_abs_error
    FROM forecast_errors AS e
    GROUP BY retailer, origin, lag, week_start, ROLLUP (e.promo_status)
)
