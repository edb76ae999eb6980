"""A retailer that is too large to hold at once, as blocks of products that are not."""

import math

import polars as pl

MOST_SERIES = 40_000
MOST_CELLS = 16_000_000
"""Series times dates."""
SHELVES_PER_BLOCK = 8


def product_blocks(products: pl.DataFrame, dates: int) -> list[list[str]]:
    """Each block's product codes. `products` has `product_code`, `category` and `series`, a count.

    A product's regions stay together, and so do a category's rivals unless they are very many.
    These shelves are dealt out in turn, so that each block is a sample of the whole range.
    """
    series = int(products["series"].sum())
    count = math.ceil(series / min(MOST_SERIES, MOST_CELLS / dates))
    earlier = (pl.col("series").cum_sum() - pl.col("series")).over("category")
    shelves = (
        products.sort("category", "product_code")
        .group_by("category", earlier * count * SHELVES_PER_BLOCK // series, maintain_order=True)
        .agg("product_code", size=pl.sum("series"))
    )
    blocks: list[list[str]] = [[] for _ in range(count)]
    sizes = [0] * count
    for codes, size in shelves.select("product_code", "size").rows():
        emptiest = sizes.index(min(sizes))
        blocks[emptiest] += codes
        sizes[emptiest] += size
    return [block for block in blocks if block]
