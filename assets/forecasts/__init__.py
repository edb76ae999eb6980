"""Forecasts: from the week's models to checked tables, published in one step."""
