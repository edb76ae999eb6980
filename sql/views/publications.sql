-- One row per publication. `is_newest` is of its origin; `is_latest`, of its retailer.
SELECT
    *,
    revision = max(revision) OVER (PARTITION BY retailer, origin) AS is_newest,
    row_number() OVER (PARTITION BY retailer ORDER BY origin DESC, revision DESC) = 1 AS is_latest
FROM stored.commit
WHERE visible_at <= now()
