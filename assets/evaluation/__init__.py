"""Evaluation: the backtest behind each forecast, and accuracy once sales come in."""
