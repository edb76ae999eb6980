-- One row per date, product and region, from the last delivery that spoke of it.
WITH standing AS MATERIALIZED (
    SELECT * FROM reported_dates
),
corrected AS (
    SELECT r.delivery_id, s.sales_date, s.product_code, s.region_code
    FROM stored.sales AS s
    JOIN deliveries AS d USING (delivery_id)
    JOIN standing AS r USING (retailer, sales_date, region_code)
    WHERE d.replaces = 'rows' AND r.position < d.position
)
SELECT r.retailer, s.* EXCLUDE (delivery_id)
FROM stored.sales AS s
JOIN standing AS r USING (delivery_id, sales_date, region_code)
-- Given an anti join, the planner may choose to hold all the sales in memory.
WHERE (s.delivery_id, s.sales_date, s.product_code, s.region_code) NOT IN (
    SELECT (delivery_id, sales_date, product_code, region_code) FROM corrected
)
