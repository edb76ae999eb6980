-- Your own SKUs, summed over all retailers.
SELECT sku, calendar_week, forecast, retailers
FROM sku_forecast
WHERE sku IS NOT NULL
ORDER BY sku, calendar_week
