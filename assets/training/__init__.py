"""Training: models for a retraining week, trained the first time that they are needed."""
