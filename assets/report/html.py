"""Writing a page that works offline."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from plotly.offline import get_plotlyjs

from assets.storage import replacing


def write_page(path: Path, template: str, **values: Any) -> None:
    html = _templates().get_template(template).render(values, plotly=get_plotlyjs())
    with replacing(path) as draft:
        draft.write_text(html, "utf-8")


@cache
def _templates() -> Environment:
    pages = Environment(
        loader=PackageLoader("assets.report"), autoescape=True, undefined=StrictUndefined
    )
    pages.filters |= {
        "units": _formatter("z,.0f"),
        "tenths": _formatter(",.1f"),
        "percent": _formatter(".1%"),
        "signed": _formatter("+z.1%"),
        "points": _formatter(".1f", times=100),
        "signed_points": _formatter("+z.1f", times=100),
        "ratio": _formatter(".2f"),
    }
    return pages


def _formatter(form: str, times: float = 1) -> Callable[[float | None], str]:
    return lambda value: "\u2013" if value is None else format(times * value, form)
