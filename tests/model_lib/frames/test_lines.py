from collections import Counter

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from model_lib.frames.lines import KEY, sum_lines
from tests.shops import week

line = st.tuples(
    st.integers(0, 2).map(week),
    st.sampled_from(["7", "007"]),
    st.sampled_from("NS"),
    st.integers(-5, 50),
)


@given(st.lists(line, min_size=1, max_size=30))
def test_summing_lines_agrees_with_a_plain_loop(lines):
    expected = Counter()
    for *key, volume in lines:
        expected[tuple(key)] += volume
    summed = sum_lines(pl.DataFrame(lines, [*KEY, "volume"], orient="row"))
    assert sorted(summed.rows()) == sorted((*key, volume) for key, volume in expected.items())
