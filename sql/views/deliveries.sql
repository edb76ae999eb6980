-- One row per table that was loaded. A file that was read again, or withdrawn, counts as last read.
SELECT *
FROM (
    SELECT *
    FROM stored.deliveries
    WHERE visible_at <= now()
    QUALIFY load_number = max(load_number) OVER (PARTITION BY retailer, kind, content_hash)
)
WHERE NOT is_withdrawn
