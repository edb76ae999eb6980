-- One row per origin, week, product and region.
SELECT p.retailer, p.origin, f.* EXCLUDE (publication_id, naive), p.run_kind, p.published_at, p.revision
FROM stored.region_forecast AS f
JOIN publications AS p USING (publication_id)
WHERE p.is_newest
