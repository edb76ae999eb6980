-- What each what-if changes, week by week.
SELECT retailer, scenario, week_start, sum(difference) AS difference
FROM scenario_forecast
GROUP BY ALL
ORDER BY ALL
