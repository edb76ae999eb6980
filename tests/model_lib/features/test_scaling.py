import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from model_lib.features.scaling import Factors, keying_error_correction, sales_scale

weekly_sales = st.lists(
    st.one_of(st.just(float("nan")), st.just(0.0), st.floats(0, 1e9)), min_size=1, max_size=60
)


def last_scale(values):
    return sales_scale(torch.tensor([values]).float())[0, -1].tolist()


def test_factors_are_the_median_and_the_interquartile_range():
    assert Factors.of(torch.tensor([10.0, 20, 30, 40, 50, torch.nan])) == Factors(30, 20)


@pytest.mark.parametrize("values", [[0] * 90 + [0.8] * 10, [7] * 20, [float("nan")]])
def test_a_covariate_with_no_interquartile_range_is_still_scaled_sensibly(values):
    assert (
        Factors.of(torch.tensor(values).float()).scale(torch.tensor([0.0, 0.8, 7])).abs().max() < 6
    )


def test_mostly_zero_sales_have_their_mean_as_level():
    level, spread, median = last_scale([0, 0, 0, 0, 5] * 5)
    assert (level, median) == (pytest.approx(1), 0)
    assert 0 < spread <= 1


def test_one_mistyped_sale_does_not_set_the_scale():
    usual = [90, 100, 110, 105, 95] * 5
    assert last_scale([*usual, 1500])[0] == pytest.approx(last_scale([*usual, 100])[0], rel=0.02)


def test_an_unbelievable_week_is_brought_down_but_a_promotion_or_a_launch_is_not():
    sales = torch.tensor([[10.0] * 6 + [900], [10.0] * 6 + [900], [0.0] * 5 + [1, 900]])
    is_promo = torch.tensor([[0], [1], [0]])
    assert (sales * keying_error_correction(sales, is_promo))[:, -1].tolist() == [
        pytest.approx(10),
        900,
        900,
    ]


@given(weekly_sales)
def test_the_scale_of_any_sales_is_finite_and_positive(values):
    scale = sales_scale(torch.tensor([values]).float())
    assert scale.isfinite().all()
    assert (scale[..., :2] > 0).all()


@given(weekly_sales, weekly_sales)
def test_later_weeks_never_change_a_weeks_scale(values, later):
    alone, longer = (sales_scale(torch.tensor([each]).float()) for each in (values, values + later))
    torch.testing.assert_close(alone, longer[:, : len(values)])
