-- The template of each view in the `stored` schema: one table, as every commit wrote it.
-- A column that a file lacks is NULL. `union_by_name` would open every file twice to find that out.
-- The cardinality is a guess, which tells the planner which side of a join to hold in memory.
FROM read_parquet(
    $files, schema = MAP {$columns}, explicit_cardinality = $rows, hive_partitioning = false
)
