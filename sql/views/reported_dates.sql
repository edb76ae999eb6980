-- One row per date, region and delivery whose rows still stand for them.
SELECT d.retailer, c.sales_date, c.region_code, c.delivery_id, d.position
FROM stored.coverage AS c
JOIN deliveries AS d USING (delivery_id)
QUALIFY d.position >= max(CASE WHEN d.replaces = 'dates' THEN d.position ELSE 0 END)
    OVER (PARTITION BY d.retailer, c.sales_date, c.region_code)
