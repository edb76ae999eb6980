-- Shelves that are probably empty now.
SELECT retailer, product_code, region_code, first_date, lost_units
FROM suspected_stockouts
WHERE is_ongoing
ORDER BY lost_units DESC
