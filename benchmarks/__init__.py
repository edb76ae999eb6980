"""Measurements of accuracy, speed and endurance. docs/benchmarks.md has the results."""
