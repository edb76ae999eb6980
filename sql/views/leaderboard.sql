-- One row per model, from the backtest behind each retailer's newest forecast.
SELECT p.retailer, l.* EXCLUDE (publication_id)
FROM stored.leaderboard AS l
JOIN publications AS p USING (publication_id)
WHERE p.is_latest
