"""The warehouse: Parquet that is only ever added to, and DuckDB views over it."""
