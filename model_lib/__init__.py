"""The forecasting itself: features, Lag-Llama Retail, baselines, backtest, blend, calibration."""
