"""Backtests, and the metrics and comparisons that they give."""
