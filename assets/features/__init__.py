"""Features: what was known at an origin, scaled and stored for the models."""
