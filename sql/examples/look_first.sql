-- The ten things most worth a look, for each retailer.
SELECT retailer, rank, product_code, reason, detail, round(units_at_stake) AS units_at_stake
FROM forecast_exceptions
WHERE rank <= 10
ORDER BY retailer, rank
