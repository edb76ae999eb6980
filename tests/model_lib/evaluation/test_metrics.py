import numpy as np
import polars as pl
import pytest
import torch
from utilsforecast import losses

from model_lib.evaluation.metrics import error_sums, naive_error, pool
from model_lib.evaluation.outcomes import Outcomes
from model_lib.forecaster import QUANTILES, Forecast


def scores(forecast, actual, history=None, is_promo=None, is_holiday=None):
    """By segment, for [series, lag] tensors at one origin."""
    lags = actual.shape[1]
    is_promo = torch.zeros_like(actual, dtype=torch.bool) if is_promo is None else is_promo
    outcomes = Outcomes(
        actual[:, None], is_promo[:, None], torch.arange(lags)[None], torch.arange(len(actual))
    )
    scale = (
        torch.ones(len(actual), 1) if history is None else naive_error(history, [history.shape[1]])
    )
    sums = error_sums(forecast, outcomes, scale, torch.tensor([is_holiday or [False] * lags]))
    return {row["segment"]: row for row in pool(sums, ["segment"]).to_dicts()}


def test_a_case_worked_by_hand():
    found = scores(
        Forecast(torch.tensor([[[12.0, 30]], [[5, 99]]])),
        torch.tensor([[10.0, 40], [10, torch.nan]]),
        is_promo=torch.tensor([[False, True], [False, False]]),
        is_holiday=[False, True],
    )
    assert found["all"]["wmape"] == pytest.approx(17 / 60)
    assert found["all"]["bias"] == pytest.approx(47 / 60 - 1)
    assert found["all"]["wmae"] == pytest.approx((2 + 5 * 10 + 5) / 7)
    assert (found["promo"]["wmape"], found["non-promo"]["wmape"]) == (0.25, 0.35)
    assert found["all"]["crps"] is None


def test_mase_crps_and_coverage_agree_with_utilsforecast():
    rng = torch.Generator().manual_seed(0)
    history, actual, mean = (1 + 20 * torch.rand(5, size, generator=rng) for size in (12, 4, 4))
    quantiles = mean[..., None] * (0.2 + 1.6 * torch.tensor(QUANTILES))
    found = scores(Forecast(mean[:, None], quantiles[:, None]), actual, history)["all"]

    def frame(values, **more):
        ids, steps = np.indices(values.shape).reshape(2, -1)
        columns = {name: tensor.flatten().numpy() for name, tensor in {"y": values, **more}.items()}
        return pl.DataFrame({"unique_id": ids, "ds": steps, **columns})

    columns = {f"q{level}": quantiles[..., index] for index, level in enumerate(QUANTILES)}
    rows = frame(
        actual, m=mean, **columns, **{"m-lo-80": columns["q0.1"], "m-hi-80": columns["q0.9"]}
    )
    pooled = rows.with_columns(unique_id=0)
    assert found["mase"] == pytest.approx(losses.mase(rows, ["m"], 1, frame(history))["m"].mean())
    assert found["crps"] == pytest.approx(
        losses.scaled_crps(pooled, {"m": list(columns)}, np.array(QUANTILES))["m"][0], rel=1e-5
    )
    assert found["coverage_80"] == pytest.approx(losses.coverage(pooled, ["m"], 80)["m"][0])


def test_constant_and_unsold_series_neither_make_a_metric_infinite_nor_vanish_unremarked():
    found = scores(
        Forecast(torch.ones(2, 1, 1)), torch.zeros(2, 1), torch.tensor([[0.0, 0, 0], [0, 2, 0]])
    )["all"]
    assert (found["wmape"], found["mase"], found["cells"], found["scaled_cells"]) == (
        None,
        0.5,
        2,
        1,
    )
