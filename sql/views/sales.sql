-- One row per date, product and region, from the last delivery that spoke of it.
WITH corrections AS (
    SELECT d.retailer, d.position, s.sales_date, s.product_code, s.region_code
    FROM stored.sales AS s
    JOIN deliveries AS d USING (delivery_id)
    WHERE d.replaces = 'rows'
)
SELECT r.retailer, s.* EXCLUDE (delivery_id)
FROM stored.sales AS s
JOIN reported_dates AS r USING (delivery_id, sales_date, region_code)
ANTI JOIN corrections AS c
    ON c.retailer = r.retailer
    AND c.sales_date = s.sales_date
    AND c.product_code = s.product_code
    AND c.region_code = s.region_code
    AND c.position > r.position
