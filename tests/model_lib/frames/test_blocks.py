import polars as pl
import pytest

from model_lib.frames import blocks


@pytest.fixture
def products(monkeypatch):
    monkeypatch.setattr(blocks, "MOST_SERIES", 1000)
    categories = ["Large"] * 200 + [f"Small {number // 5}" for number in range(100)]
    codes = [f"{category}/{number}" for number, category in enumerate(categories)]
    return pl.DataFrame({"product_code": codes, "category": categories, "series": 10})


def test_blocks_are_even_and_each_samples_the_range_with_small_categories_whole(products):
    found = blocks.product_blocks(products, dates=100)
    assert sorted(code for block in found for code in block) == sorted(products["product_code"])
    assert [len(block) for block in found] == pytest.approx([100] * 3, abs=10)
    categories = [{code.split("/")[0] for code in block} for block in found]
    assert all("Large" in each for each in categories)
    assert sum(len(each) - 1 for each in categories) == 20


def test_a_longer_history_makes_smaller_blocks(products):
    assert len(blocks.product_blocks(products, dates=blocks.MOST_CELLS // 500)) == 6
