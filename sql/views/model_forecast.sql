-- One row per model, origin, week and product.
SELECT p.retailer, p.origin, f.* EXCLUDE (publication_id), p.run_kind, p.published_at, p.revision
FROM stored.model_forecast AS f
JOIN publications AS p USING (publication_id)
WHERE p.is_newest
