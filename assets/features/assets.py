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
        from pyarrow.parquet import read_metadata

        from assets.features.inputs import blocks_of
        from assets.features.store import first_block, store_features

        folder, blocks = store_features(week), blocks_of(week)
        grid, built = first_block(week)
        rows = sum(read_metadata(path).num_rows for path in folder.glob("*/days.parquet"))
    yield dg.MaterializeResult(
        metadata={
            "dagster/row_count": rows,
            "products": sum(map(len, blocks)),
            "blocks": len(blocks),
            "weeks": grid.week_count,
            "covariates": ", ".join(built.panel.covariates),
            "path": dg.MetadataValue.path(folder),
        }
    )
