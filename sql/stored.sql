-- The template of each view in the `stored` schema: one table, as every commit wrote it.
SELECT $columns
FROM read_parquet($files, union_by_name = true, hive_partitioning = false)
