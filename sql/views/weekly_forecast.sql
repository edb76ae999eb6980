-- One row per origin, week and product: regions summed.
SELECT p.retailer, p.origin, f.* EXCLUDE (publication_id), p.run_kind, p.published_at, p.revision
FROM stored.weekly_forecast AS f
JOIN publications AS p USING (publication_id)
WHERE p.is_newest
