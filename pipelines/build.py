"""The one set of definitions, shared by the UI, the command line and the tests."""

from pathlib import Path

import dagster as dg

from assets.evaluation import assets as evaluation
from assets.features import assets as features
from assets.forecasts import assets as forecasts
from assets.ingest import assets as ingest
from assets.report import assets as report
from assets.resource import ProjectResource
from assets.settings import Settings
from assets.training import assets as training
from pipelines.jobs import forecast_job, load_job, partitions
from pipelines.schedules import weekly_schedule
from pipelines.sensors import sensors

ASSETS = [
    ingest.sales,
    ingest.plan,
    features.features,
    training.pretrained_model,
    training.fine_tuned_model,
    training.baselines,
    evaluation.backtest,
    forecasts.publication,
    report.report,
]
CHECKS = [ingest.last_week_has_arrived, evaluation.accuracy_is_steady]


def build_definitions(root: Path, settings: Settings) -> dg.Definitions:
    weeks = partitions(settings)
    return dg.Definitions(
        assets=dg.map_asset_specs(
            lambda spec: spec.replace_attributes(partitions_def=weeks), ASSETS
        ),
        asset_checks=CHECKS,
        jobs=[forecast_job, load_job],
        schedules=[
            weekly_schedule(name, retailer) for name, retailer in settings.retailers.items()
        ],
        sensors=sensors(root) if settings.retailers else [],
        resources={"project": ProjectResource(root=str(root))},
        # Steps share the features in memory, and a process for each would import torch again.
        executor=dg.in_process_executor,
    )
