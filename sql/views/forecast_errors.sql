-- One row per origin, week and product: the first live forecast beside what then sold.
-- A region counts once its week is over, if it reported on as many days as any other region.
WITH first_live AS (
    SELECT *
    FROM publications
    WHERE run_kind = 'live'
    QUALIFY revision = min(revision) OVER (PARTITION BY retailer, origin)
),
-- `anchor` is the first `sales_date` of any one of the retailer's weeks.
calendars AS (
    SELECT retailer, min(origin) AS anchor, min(step_days) AS step_days
    FROM first_live
    GROUP BY retailer
),
reported AS (
    SELECT
        r.retailer,
        r.region_code,
        r.sales_date - CAST((r.sales_date - c.anchor) % 7 AS INTEGER) AS week
    FROM (
        SELECT *, max(sales_date) OVER (PARTITION BY retailer) AS data_through FROM reported_dates
    ) AS r
    JOIN calendars AS c USING (retailer)
    WHERE r.sales_date >= c.anchor AND week + 7 - c.step_days <= r.data_through
    GROUP BY r.retailer, r.region_code, week
    QUALIFY count(DISTINCT r.sales_date)
        = max(count(DISTINCT r.sales_date)) OVER (PARTITION BY r.retailer, week)
),
scored AS MATERIALIZED (
    SELECT p.publication_id, p.origin, (r.week - p.origin) // 7 AS lag, r.*
    FROM first_live AS p
    JOIN reported AS r
        ON r.retailer = p.retailer AND r.week BETWEEN p.origin AND p.origin + 7 * p.horizon_weeks - 1
),
sold AS (
    SELECT
        s.retailer,
        s.product_code,
        s.region_code,
        s.sales_date - CAST((s.sales_date - c.anchor) % 7 AS INTEGER) AS week,
        sum(s.volume) AS volume
    FROM sales AS s
    JOIN calendars AS c USING (retailer)
    WHERE s.sales_date >= c.anchor
    GROUP BY ALL
)
SELECT
    p.retailer,
    p.origin,
    f.lag,
    f.week_start,
    f.product_code,
    CASE WHEN bool_or(f.promo_status = 'on') THEN 'on' ELSE max(f.promo_status) END AS promo_status,
    sum(f.forecast) AS forecast,
    sum(coalesce(f.naive, 0)) AS naive,
    sum(coalesce(s.volume, 0)) AS actual
FROM stored.region_forecast AS f
JOIN scored AS p USING (publication_id, lag, region_code)
LEFT JOIN sold AS s USING (retailer, region_code, week, product_code)
GROUP BY p.retailer, p.origin, f.lag, f.week_start, f.product_code
