"""Small made-up shops for tests."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import torch

from assets.project import Project
from assets.setup.init import init_project
from assets.warehouse.query import query
from model_lib.catalog import make_model
from model_lib.frames.inputs import Inputs
from model_lib.frames.weeks import Weeks
from model_lib.options import Options
from pipelines.run import run_weeks

START = date(2024, 1, 1)  # a Monday, and the first day of a retraining week
DAILY, WEEKLY = Weeks(0, is_daily=True), Weeks(0, is_daily=False)
QUICK = Options(pretrain_steps=4, fine_tune_steps=4, baseline_steps=4, lightgbm_rounds=20)
QUICK_SETTINGS = """baselines = ["lightgbm"]
[training]
pretrain_steps = 2
fine_tune_steps = 2
baseline_steps = 2
lightgbm_rounds = 20
"""


def week(number, day=0):
    return START + timedelta(weeks=number, days=day)


def shop(
    weeks=40,
    products=("007", "A", "B", "C"),
    regions=("N", "S"),
    step=1,
    seed=0,
    is_irregular=False,
):
    """One week in five a product is a quarter off and sells three times as much."""
    rng, rows = np.random.default_rng(seed), []
    delays = np.random.default_rng(seed).integers(5, size=(weeks, len(products))) * is_irregular
    for offset in range(0, 7 * weeks, step):
        for index, product in enumerate(products):
            is_promo = (offset // 7 + index + delays[offset // 7, index]) % 5 == 0
            for region in regions:
                volume = rng.poisson(10 * step * (index + 1) * (3 if is_promo else 1))
                price = 1.5 if is_promo else 2.0
                rows.append(
                    (week(0, offset), product, region, float(volume), price, float(is_promo))
                )
    columns = ["sales_date", "product_code", "region_code", "volume", "price", "is_promo"]
    return pl.DataFrame(rows, columns, orient="row")


def series(**volumes):
    """One weekly series for each keyword, all ending together. None leaves the row out."""
    end = max(map(len, volumes.values()))
    rows = [
        (week(end - len(values) + number), product, "N", float(volume))
        for product, values in volumes.items()
        for number, volume in enumerate(values)
        if volume is not None
    ]
    return pl.DataFrame(rows, ["sales_date", "product_code", "region_code", "volume"], orient="row")


def features_of(sales, origin, horizon=4, weeks=DAILY, **more):
    return Inputs(sales, weeks, **more).features(week(origin), horizon)


def assert_learns_and_is_kept(name, options, features, origin, folder, atol=1e-3):
    """Fit a model, and check that a saved copy forecasts the same. Returns that forecast."""
    model, copy = make_model(name, options), make_model(name, options)
    model.fit(features, origin, 4)
    model.save(folder)
    copy.load(folder)
    found, again = (each.predict(features, [origin], 4) for each in (model, copy))
    torch.testing.assert_close(vars(found), vars(again), rtol=1e-4, atol=atol)
    return found


def before(rows, number):
    return rows.filter(pl.col("sales_date") < week(number))


def between(rows, first, end):
    return before(rows, end).filter(pl.col("sales_date") >= week(first))


def plan_text(*lines, header="start_date,end_date,product_code,price"):
    """Each line is a week number, then the other cells."""
    rows = [",".join(map(str, (week(number), week(number, 6), *rest))) for number, *rest in lines]
    return "\n".join([header, *rows, ""])


class Site:
    """A project folder as a user sets it up, with a folder of sales and one of plans each."""

    def __init__(self, root, settings=QUICK_SETTINGS):
        self.root = root
        if not (root / "shelfcast.toml").exists():
            root.mkdir(parents=True, exist_ok=True)
            (root / "shelfcast.toml").write_text(settings)

    @property
    def project(self):
        return Project.open(self.root)

    def add(self, sales, name="shop", **settings):
        self.deliver(sales, "history.csv", name)
        (self.root / name / "plans").mkdir(exist_ok=True)
        folders = {"sales": [self.root / name / "sales"], "plan": [self.root / name / "plans"]}
        list(init_project(self.root, name, folders | settings))
        return self

    def deliver(self, content, file, name="shop", folder="sales"):
        path = self.root / name / folder / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else content.write_csv())
        return path

    def plan(self, text, file="plan.csv", name="shop"):
        return self.deliver(text, file, name, "plans")

    def run(self, origin=None, name="shop", is_accepted=False):
        days = [] if origin is None else [week(origin)]
        [outcome] = run_weeks(self.project, [name], days, is_accepted)
        return outcome

    def publish(self, origin=None, name="shop"):
        outcome = self.run(origin, name)
        assert outcome.problem is None, outcome.problem
        return outcome.publication

    def query(self, sql):
        return query(self.project, sql)

    def value(self, sql):
        return self.query(sql).item()
