-- One row per past promotion: a run of weeks in which a product was promoted in any region.
WITH weeks AS (
    SELECT p.retailer, h.*
    FROM stored.product_history AS h
    JOIN publications AS p USING (publication_id)
    WHERE p.is_newest AND h.baseline IS NOT NULL
    QUALIFY p.origin = max(p.origin) OVER (PARTITION BY p.retailer, h.product_code, h.week_start)
),
runs AS (
    SELECT
        retailer,
        product_code,
        min(week_start) AS first_week,
        max(week_start) AS last_week,
        count(*) AS weeks,
        sum(actual) AS actual,
        sum(baseline) AS baseline,
        sum(actual - baseline) AS extra_units,
        sum(taken_from_category) AS taken_from_category
    FROM (
        SELECT
            *,
            week_start - CAST(
                7 * row_number() OVER (PARTITION BY retailer, product_code ORDER BY week_start)
                AS INTEGER
            ) AS run
        FROM weeks
        WHERE is_promo
    )
    GROUP BY retailer, product_code, run
)
SELECT
    r.*,
    w.baseline - w.actual AS dip_units,
    r.extra_units - coalesce(w.baseline - w.actual, 0) - r.taken_from_category AS net_units
FROM runs AS r
LEFT JOIN weeks AS w
    ON w.retailer = r.retailer AND w.product_code = r.product_code AND w.week_start = r.last_week + 7
