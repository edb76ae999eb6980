"""The `shelfcast` command. Each command imports what it needs, so that help is instant."""

import io
import os
import sys
from dataclasses import replace as with_changes
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from model_lib.errors import UserError
from pipelines.console import print_csv, print_leaderboard, print_table, progress_bars, say

if TYPE_CHECKING:
    from assets.project import Project

app = typer.Typer(
    help="Weekly demand forecasts from point-of-sale exports and promotion plans.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The project folder.")]
OneRetailer = Annotated[str | None, typer.Option(metavar="NAME", help="The retailer.")]
Covariates = Annotated[str, typer.Option(metavar="A,B", help="Further columns known in advance.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="TOML", help="""A retailer's setting, as in 'country = "ZA"'."""),
]


@app.command()
def demo(folder: Folder = Path("demo")) -> None:
    """Simulate four retailers, forecast them, and write their reports."""
    say(f"Simulating four retailers in {folder}. None of these sales are real.")
    from assets.setup.demo import create_demo

    create_demo(folder)
    run(folder)


@app.command()
def init(
    folder: Folder,
    sales: Annotated[list[Path], typer.Argument(help="Sales files, or folders of them.")],
    plan: Annotated[
        list[Path] | None, typer.Option(help="A plan file, or a folder of them.")
    ] = None,
    products: Annotated[Path | None, typer.Option(help="A product list.")] = None,
    retailer: OneRetailer = None,
    covariates: Covariates = "",
    overrides: Overrides = None,
) -> None:
    """Start a project, or add a retailer to one."""
    from assets.setup.init import init_project, retailer_name

    given = _retailer_settings(covariates, overrides, sales=sales, plan=plan, products=products)
    with progress_bars():
        for line in init_project(folder, retailer_name(retailer, sales), given):
            say(line)
    say(f"Next: shelfcast run {folder}")


@app.command()
def run(
    folder: Folder,
    week: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], metavar="DATE", help="Forecast from the week that holds it."
        ),
    ] = None,
    through: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Backfill from --week to it."),
    ] = None,
    retailer: OneRetailer = None,
    accept: Annotated[
        bool, typer.Option("--accept", help="Go ahead where a check would wait.")
    ] = False,
) -> None:
    """Load new files and publish a forecast: by default, after the last complete week."""
    if through and not (week and week <= through):
        raise UserError("--through needs a --week that is no later")
    project = _open(folder)
    from assets.warehouse.database import keep_views_current
    from pipelines.run import run_weeks

    days, has_failed = [day.date() for day in (week, through) if day], False
    with progress_bars():
        for outcome in run_weeks(project, _names(project, retailer), days, accept):
            has_failed |= outcome.publication is None
            for line in outcome.lines():
                say(line, is_error=outcome.publication is None)
    if warning := keep_views_current(project):
        say(warning, is_error=True)
    if has_failed:
        raise typer.Exit(1)


@app.command()
def ui(folder: Folder, port: Annotated[int, typer.Option(help="On 127.0.0.1.")] = 3000) -> None:
    """Start the Dagster UI, with the schedule and the sensors."""
    project = _open(folder)
    from pipelines.instance import dagster_home, open_instance, release_dead_runs

    with open_instance(project) as instance:
        release_dead_runs(instance, project)
    places = {"DAGSTER_HOME": str(dagster_home(project)), "SHELFCAST_DIR": str(project.root)}
    command = f"-m dagster dev -m pipelines.definitions -h 127.0.0.1 -p {port}".split()
    say(f"Starting Dagster at http://127.0.0.1:{port}; stop it with Ctrl-C.")
    os.chdir(project.dagster_home)
    # Runs overlap here, and threads that spin while they wait would starve each other's.
    environment = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ, **places}
    os.execve(sys.executable, [sys.executable, *command], environment)


# SQL may well open with a -- comment, which is no option.
@app.command(context_settings={"ignore_unknown_options": True})
def query(
    folder: Folder, sql: Annotated[str, typer.Argument(help="One SELECT statement.")]
) -> None:
    """Query the warehouse, read-only. Prints a table, or CSV when piped."""
    from assets.warehouse.query import query as run_query

    rows = run_query(_open(folder), sql)
    (print_table if sys.stdout.isatty() else print_csv)(rows)


@app.command()
def backtest(
    file: Annotated[Path, typer.Argument(help="A sales file.")],
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="May be repeated.")
    ] = None,
    covariates: Covariates = "",
    out: Annotated[Path | None, typer.Option(help="Where to write the forecasts.")] = None,
    report: Annotated[
        Path | None, typer.Option(help="Where to write the tables and charts, as HTML.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed of all training.")] = 0,
    overrides: Overrides = None,
) -> None:
    """Compare models on the last eleven weeks of one file. Needs no project."""
    from assets.evaluation.file_backtest import backtest_file
    from assets.settings import Retailer, Settings, validated

    given = _retailer_settings(covariates, overrides, sales=[file])
    sections = {name: given.pop(name, {}) for name in ("training", "models")}
    options = with_changes(validated(Settings, sections, "--set").options(), seed=seed)
    with progress_bars():
        scores = backtest_file(validated(Retailer, given, "options"), model or (), options, out)
    print_leaderboard(scores.leaderboard, scores.model_comparison)
    if report:
        from assets.report.comparison import write_comparison

        write_comparison(report, f"Models on {file.name}", {file.stem: scores._asdict()})


@app.command()
def whatif(
    folder: Folder,
    plan: Annotated[Path, typer.Option(help="A plan file to lay over the current plan.")],
    name: Annotated[str, typer.Option(help="The scenario's name in scenario_forecast.")],
    replace: Annotated[bool, typer.Option("--replace", help="Drop the current plan.")] = False,
    retailer: OneRetailer = None,
) -> None:
    """Forecast with another plan, and show how it differs from the published forecast."""
    project = _open(folder)
    from assets.forecasts.whatif import run_scenario

    with progress_bars():
        scenario = run_scenario(project, _only(project, retailer), plan, name, replace)
    if scenario.changes.height:
        print_table(
            scenario.changes, {"published": ",.1f", "scenario": ",.1f", "difference": "+,.1f"}
        )
    for note in scenario.notes:
        say(note)


@app.command()
def export(
    folder: Folder,
    out: Annotated[Path, typer.Option(help="A name that ends in .xlsx, .csv or .parquet.")],
    retailer: OneRetailer = None,
) -> None:
    """Write the order sheet: the newest forecast by product and week."""
    from assets.export import export_order_sheet

    say(f"Wrote {export_order_sheet(_open(folder), out, retailer):,} rows to {out}")


@app.command()
def withdraw(
    folder: Folder,
    file: Annotated[str, typer.Argument(help="Its name, as in the deliveries view.")],
    retailer: OneRetailer = None,
) -> None:
    """Take back a file that was loaded by mistake."""
    from assets.ingest.load import withdraw as withdraw_file

    project = _open(folder)
    rows = withdraw_file(project, _only(project, retailer), file)
    say(f"Withdrew {rows:,} rows. If {file} is still in its folder, the next run reads it again.")


@app.command()
def prune(
    folder: Folder,
    before: Annotated[
        datetime,
        typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="The first origin to keep."),
    ],
) -> None:
    """Delete old forecasts, reports and models. Sales and plans stay."""
    from assets.prune import prune as prune_project

    publications, models = prune_project(_open(folder), before.date())
    say(f"Removed {publications:,} publications and {models:,} sets of models.")


def _open(folder: Path) -> Project:
    from assets.project import Project

    return Project.open(folder)


def _names(project: Project, retailer: str | None) -> list[str]:
    if not project.settings.retailers:
        raise UserError(f"{project.root} has no retailer; add one with `shelfcast init`")
    if retailer:
        project.retailer(retailer)
    return [retailer] if retailer else list(project.settings.retailers)


def _only(project: Project, retailer: str | None) -> str:
    names = _names(project, retailer)
    if len(names) > 1:
        raise UserError(f"choose one of {', '.join(names)} with --retailer")
    return names[0]


def _retailer_settings(
    covariates: str, overrides: list[str] | None, **paths: object
) -> dict[str, Any]:
    from assets.settings import parse_toml

    named = [name.strip() for name in covariates.split(",") if name.strip()]
    return {**paths, "covariates": named, **parse_toml("\n".join(overrides or ()), "--set")}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
    except (UserError, OSError) as error:
        say(f"error: {error}", is_error=True)
        sys.exit(1)
