-- One row per retailer. A region is missing if it reported in the last nine weeks but not the last.
WITH regions AS (
    SELECT
        retailer,
        region_code,
        max(sales_date) AS last_date,
        max(max(sales_date)) OVER (PARTITION BY retailer) AS data_through
    FROM reported_dates
    GROUP BY retailer, region_code
)
SELECT
    r.retailer,
    r.data_through,
    coalesce(
        list(r.region_code ORDER BY r.region_code)
            FILTER (WHERE r.data_through - r.last_date BETWEEN 7 AND 62),
        []
    ) AS missing_regions,
    p.origin AS latest_origin
FROM regions AS r
LEFT JOIN publications AS p ON p.retailer = r.retailer AND p.is_latest
GROUP BY r.retailer, r.data_through, p.origin
