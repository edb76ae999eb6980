-- What to order: each product's units over the whole horizon.
SELECT retailer, product_code, product_name, round(sum(forecast)) AS units
FROM order_sheet
GROUP BY ALL
ORDER BY retailer, units DESC
