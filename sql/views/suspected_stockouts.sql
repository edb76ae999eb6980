-- One row per improbable run of zeros in the 26 weeks before each retailer's newest origin.
SELECT p.retailer, p.origin, s.* EXCLUDE (publication_id)
FROM stored.suspected_stockouts AS s
JOIN publications AS p USING (publication_id)
WHERE p.is_latest
