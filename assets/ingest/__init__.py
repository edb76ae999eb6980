"""Ingest: from exports and plans, as people save them, to checked deliveries in Parquet."""
