"""`shelfcast.toml`: every setting, with its default and its meaning."""

import tomllib
from datetime import date, time
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args
from zoneinfo import available_timezones

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator

from model_lib import catalog
from model_lib.columns import CALENDAR_FLAGS, KNOWN_COVARIATES, SERIES
from model_lib.errors import UserError
from model_lib.options import Decoder, FfnnTrainer, Options

SETTINGS_FILE = "shelfcast.toml"
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$"

Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
WEEKDAYS: tuple[Weekday, ...] = get_args(Weekday)
DateOrder = Literal["dmy", "mdy", "ymd"]


def _known_model(name: str) -> str:
    try:
        return catalog.check_name(name)
    except UserError as error:
        raise ValueError(str(error)) from error


def _known_zone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError(f"{name!r} is no time zone; use a name such as Africa/Johannesburg")
    return name


def _known_country(code: str) -> str:
    import holidays

    if code.upper() not in holidays.list_supported_countries():
        raise ValueError(f"no holidays are known for {code!r}; use an ISO code such as ZA")
    return code.upper()


def _known_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise ValueError(f"{name!r} is no encoding; use a name such as cp1250") from error
    return name


def _own_covariates(names: list[str]) -> list[str]:
    reserved = {
        "volume",
        "sales_date",
        "start_date",
        "end_date",
        "category",
        *SERIES,
        *CALENDAR_FLAGS,
    }
    for name in names:
        if name.lower() in reserved | {"retailer", "delivery_id"} or not name.strip():
            raise ValueError(f"{name!r} cannot be a covariate; name a column known in advance")
    return [name for name in dict.fromkeys(names) if name.lower() not in KNOWN_COVARIATES]


ModelName = Annotated[str, AfterValidator(_known_model)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class Format(Section):
    """How one kind of file is written. Most files need none of it."""

    columns: dict[str, str] = {}
    """Shelfcast's column names, each with the file's own name for it."""
    header: list[str] = []
    """For a file with no header row: a name for each of its columns, in order."""
    date_order: DateOrder | None = None
    """The order of day, month and year in dates such as 01/02/2026."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the numbers themselves leave it open, as 1,234 does."""
    encoding: Annotated[str, AfterValidator(_known_encoding)] | None = None
    """The encoding, if it is not UTF-8, UTF-16 or Windows-1252."""
    product_columns: list[str] = []
    """For a file with one column per product: those columns."""
    date_columns: bool = False
    """Whether the file has one column per date."""
    one_unit_per_line: bool = False
    """Whether each line is the sale of one unit, in a file with no quantity."""
    blank_volume: Literal["reject", "zero", "unobserved"] = "reject"
    """What an empty volume means."""
    replace: Literal["dates", "rows"] = "dates"
    """Whether a new file replaces all that was held for its dates, or only its own rows."""


class Retailer(Section):
    sales: list[Path] = Field(min_length=1)
    """Sales files and folders of them, absolute or relative to the project."""
    plan: list[Path] = []
    """Promotion plan files and folders of them."""
    products: Path | None = None
    """A product list, with names, categories, like-products and your own SKUs."""
    frequency: Literal["daily", "weekly"] = "daily"
    """Whether a row is a day's sales or a week's."""
    week_start: Weekday = "monday"
    """The first day of the retailer's week."""
    dates_end_week: bool = False
    """Whether a weekly row is dated by its week's last day."""
    time_zone: Annotated[str, AfterValidator(_known_zone)] | None = None
    """For the schedule (else UTC), and for timestamps that carry an offset (else as written)."""
    run_at: time = time(6)
    """When the schedule runs on the first day of the week."""
    country: Annotated[str, AfterValidator(_known_country)] | None = None
    """An ISO country code, for public holidays, Easter, Eid and Black Friday."""
    paydays: list[Annotated[int, Field(ge=1, le=31)]] = []
    """Days of the month on which shoppers are paid; 31 is any month's last day."""
    events: dict[str, list[date]] = {}
    """Your own events, each with its past and future dates."""
    closed_dates: list[date] = []
    """Days on which every region is closed."""
    covariates: Annotated[list[str], AfterValidator(_own_covariates)] = []
    """Further columns that are known in advance."""
    plan_complete_through: date | None = None
    """The last day on which an unlisted product is off promotion."""
    pooling: bool = True
    """Whether this retailer shares in the pretraining on all retailers."""
    sales_format: Format = Format()
    """How the sales files are written."""
    plan_format: Format = Format()
    """How the plan files are written."""
    products_format: Format = Format()
    """How the product list is written."""


class Training(Section):
    retrain_weeks: int = Field(4, ge=1, le=52)
    """How many weeks a model serves."""
    pretrain_steps: int = Field(Options.pretrain_steps, ge=0)
    """Steps of pretraining on all retailers, when there are several."""
    fine_tune_steps: int = Field(Options.fine_tune_steps, ge=0)
    """The most steps of fine-tuning on one retailer."""
    baseline_steps: int = Field(Options.baseline_steps, ge=1)
    """The most steps for a network that starts from nothing, such as `deepar` or `tft`."""
    lightgbm_rounds: int = Field(Options.lightgbm_rounds, ge=1)
    """LightGBM's boosting rounds."""
    seed: int = Field(0, ge=0)
    """The seed of all training."""


class Models(Section):
    weights: dict[ModelName, str] = {}
    """For an outside model by its zero-shot name, a hub name or a path in place of its own."""
    moirai_python: str | None = None
    """The Python of an environment that has uni2ts."""
    paper_decoder: Decoder = Options.paper_decoder
    """How `lag-llama-retail-paper` forecasts."""
    sample_paths: int = Field(Options.sample_paths, ge=2, le=10_000)
    """How many samples are drawn, by the models that sample."""
    frequency_augmentation: float = Field(Options.frequency_augmentation, ge=0, le=1)
    """The chance of Freq-Mask, and of Freq-Mix, for each example that a step model trains on."""
    ffnn_trainer: FfnnTrainer = Options.ffnn_trainer
    """Scaled conjugate gradient, Levenberg-Marquardt or Rprop."""


class Alerts(Section):
    command: list[str] = []
    """A program and its arguments, run with the alert as JSON on its standard input."""
    webhook: Annotated[str, Field(pattern=r"^https?://")] | None = None
    """An address to which the alert is posted as JSON."""


class Settings(Section):
    first_week: date = date(2020, 1, 6)
    """The earliest week that Dagster offers for a backfill."""
    horizon_weeks: int = Field(4, ge=1, le=catalog.LONGEST_HORIZON)
    """How many weeks are forecast."""
    publish_model: ModelName = catalog.DEFAULT
    """The model whose forecast is published."""
    baselines: list[ModelName] = list(catalog.BASELINES)
    """The models that run beside Lag-Llama Retail, and may earn a place in the blend."""
    is_simulated: bool = False
    """Whether reports say that the sales are simulated, as the demo's do."""
    training: Training = Training()
    """How often and how long models train."""
    models: Models = Models()
    """Where other makers' models are, and how the papers' models run."""
    dask_scheduler: Annotated[str, Field(pattern=r"^(tcp|tls)://\S+$")] | None = None
    """A Dask scheduler's address, whose workers then share the forecasting."""
    alerts: Alerts = Alerts()
    """Who is told of a failed, blocked or overdue run."""
    retailers: dict[Annotated[str, Field(pattern=NAME_PATTERN)], Retailer] = {}
    """Each retailer, under a name of letters, digits, hyphens and underscores."""

    @field_validator("retailers")
    @classmethod
    def _distinct_names(cls, retailers: dict[str, Retailer]) -> dict[str, Retailer]:
        """Names become folders and schedules, which would confuse these."""
        if len({name.lower().replace("-", "_") for name in retailers}) < len(retailers):
            raise ValueError("two names differ only in case, or in a hyphen; rename one")
        return retailers

    def options(self, root: Path = Path()) -> Options:
        """A path among them may be relative to `root`."""

        def placed(source: str) -> str:
            return str(root.absolute() / source) if (root / source).exists() else source

        models = self.models
        return Options(
            **self.training.model_dump(exclude={"retrain_weeks"}),
            **models.model_dump(exclude={"weights", "moirai_python"}),
            weights={catalog.family(name): placed(each) for name, each in models.weights.items()},
            moirai_python=models.moirai_python and placed(models.moirai_python),
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.is_file():
            raise UserError(f"{path} does not exist; start a project with `shelfcast init`")
        return validated(cls, parse_toml(path.read_text("utf-8-sig", "replace"), path), path)


def parse_toml(text: str, source: object) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{source} is not valid TOML: {error}") from error


def validated[S: Section](section: type[S], values: dict[str, Any], source: object) -> S:
    try:
        return section.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        setting = ".".join(map(str, first["loc"]))
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "extra_forbidden":
            cause = "there is no such setting; see docs/settings.md"
        raise UserError(f"{source}: {setting}: {cause}") from error
