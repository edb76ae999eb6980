"""Between Polars frames, with dates and codes, and panels, with week and series numbers."""
