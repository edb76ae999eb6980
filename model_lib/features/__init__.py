"""From a panel to what the models read. Nothing here lets a week's sales reach an earlier week."""

from model_lib.features.build import Features, build_features

__all__ = ["Features", "build_features"]
