-- One row per product of the newest forecast, with what the product list says of it.
SELECT p.retailer, s.product_code, s.product_name, s.category, s.sku
FROM stored.products AS s
JOIN publications AS p USING (publication_id)
WHERE p.is_latest
