-- One row per backtest origin, model, level, lag and segment, from the last backtest to score it.
SELECT p.retailer, m.* EXCLUDE (publication_id), p.origin AS published_origin
FROM stored.metrics AS m
JOIN publications AS p USING (publication_id)
WHERE p.is_newest
QUALIFY p.origin = max(p.origin) OVER (PARTITION BY p.retailer, m.origin)
