"""The features asset."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from assets.resource import ProjectResource


@dg.asset(group_name="features", deps=["sales", "plan"], output_required=False)
def features(
    context: dg.AssetExecutionContext, project: ProjectResource
) -> Iterator[dg.MaterializeResult[Any]]:
    """One row per series and day, and one per series and week, through the end of the horizon."""
    with project.week(context) as week:
        if reason := week.skip_reason:
            context.log.info(f"Skipped {week}: {reason}")
            context.log_event(
                dg.AssetObservation(
                    "features", partition=context.partition_key, metadata={"skipped": reason}
                )
            )
            return
        from assets.features.store import every_block, first_block, store_features

        folder = store_features(week)
        shapes = [each.panel.volume.shape for _, each in every_block(week)]
        grid, built = first_block(week)
    yield dg.MaterializeResult(
        metadata={
            "dagster/row_count": sum(shape.numel() for shape in shapes),
            "series": sum(shape[0] for shape in shapes),
            "blocks": len(shapes),
            "weeks": grid.week_count,
            "covariates": ", ".join(built.panel.covariates),
            "path": dg.MetadataValue.path(folder),
        }
    )
