"""The backtest asset, and the check on live accuracy."""

from typing import Any

import dagster as dg

from assets.evaluation.drift import drift_warning
from assets.resource import ProjectResource


@dg.asset(group_name="evaluation", deps=["fine_tuned_model", "baselines"])
def backtest(
    context: dg.AssetExecutionContext, project: ProjectResource
) -> dg.MaterializeResult[Any]:
    """One set of blend weights and calibration per retailer and retraining week."""
    from assets.evaluation.backtest import evidence_for
    from assets.training.models import Lineup

    with project.week(context) as week:
        lineup = Lineup(week)
        evidence = lineup.despite_failures(lambda: evidence_for(lineup))
    board = evidence.scores and evidence.scores.leaderboard.select("model", "wmape").drop_nulls()
    scores = [] if board is None else board.rows()
    return dg.MaterializeResult(
        metadata={
            "blend_weights": evidence.blend.weights,
            **{f"wmape {model}": wmape for model, wmape in scores},
        }
    )


@dg.asset_check(asset="metrics")
def accuracy_is_steady(
    context: dg.AssetCheckExecutionContext, project: ProjectResource
) -> dg.AssetCheckResult:
    """Live error and bias over the last three weeks are in line with the weeks before."""
    with project.week(context) as week:
        warning = drift_warning(week)
    return dg.AssetCheckResult(
        passed=warning is None, description=warning, severity=dg.AssetCheckSeverity.WARN
    )
