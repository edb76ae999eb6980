"""The model assets. Every week's partition has them; all but retraining weeks reuse them."""

from typing import Any

import dagster as dg

from assets.resource import ProjectResource
from model_lib.catalog import FINE_TUNED

TOO_SHORT = {"note": "too little history to train; the zero-shot model stands in"}


@dg.asset(group_name="training", deps=["features"])
def pretrained_model(
    context: dg.AssetExecutionContext, project: ProjectResource
) -> dg.MaterializeResult[Any]:
    """One checkpoint per retraining week, trained on all retailers' weeks before its Monday."""
    from assets.training.models import Lineup
    from assets.training.pooled import pretrained_for

    with project.week(context) as week:
        lineup = Lineup(week)
        if not lineup.can_train:
            return dg.MaterializeResult(metadata=TOO_SHORT)
        checkpoint = pretrained_for(lineup.retraining)
    return dg.MaterializeResult(
        metadata={
            "retraining_week": str(lineup.retraining.monday),
            "trained_through": str(checkpoint.trained_through or "simulated sales only"),
            "settings": checkpoint.settings,
        }
    )


@dg.asset(group_name="training", deps=[pretrained_model])
def fine_tuned_model(
    context: dg.AssetExecutionContext, project: ProjectResource
) -> dg.MaterializeResult[Any]:
    """One checkpoint per retailer and retraining week, kept only if validation improved."""
    return _train(context, project, is_baseline=False)


@dg.asset(group_name="training", deps=["features"])
def baselines(
    context: dg.AssetExecutionContext, project: ProjectResource
) -> dg.MaterializeResult[Any]:
    """One fitted model per baseline, retailer and retraining week."""
    return _train(context, project, is_baseline=True)


def _train(
    context: dg.AssetExecutionContext, project: ProjectResource, is_baseline: bool
) -> dg.MaterializeResult[Any]:
    from assets.training.models import Lineup, train_models

    with project.week(context) as week:
        lineup = Lineup(week)
        if not lineup.can_train:
            return dg.MaterializeResult(metadata=TOO_SHORT)
        names = [name for name in lineup.names if (name != FINE_TUNED) == is_baseline]
        trained = train_models(lineup.retraining, names)
    return dg.MaterializeResult(
        metadata={
            "retraining_week": str(lineup.retraining.monday),
            "models": ", ".join(trained),
            "training_seconds": round(sum(each.seconds for each in trained.values()), 1),
        }
    )
