import shutil
from datetime import timedelta

import pytest
from hypothesis import settings

from assets import storage
from tests.shops import Site, before, between, plan_text, shop

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("quick")

PRODUCT_LIST = """product_code,name,category,like_product,sku
007,<b>Bond</b> & 'Co',Tea,,TEA-1
A,=1+1,Tea,,TEA-2
B,Rice,Grain,,GRAIN-1
C,Oats,Grain,,GRAIN-1
NEW,New oats,Grain,C,GRAIN-2
"""


@pytest.fixture(scope="session", autouse=True)
def commits_appear_at_once():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(storage, "VISIBILITY_DELAY", timedelta(0))
        yield


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "project")


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """Two retailers. `shop` has live forecasts from weeks 40 and 41, `weekly` from week 41."""
    site, sales = Site(tmp_path_factory.mktemp("published")), shop(41)
    products = site.deliver(PRODUCT_LIST, "products.csv", folder="")
    site.add(before(sales, 40), products=products)
    site.add(shop(41, regions=["X"], step=7, seed=1), "weekly")
    site.plan(
        plan_text(
            (40, "007", 1.5), (42, "C", 1.5), (43, "B", 1.5), (42, "NEW", 1.5), (42, "TYPO", 1)
        )
    )
    site.publish()
    site.deliver(between(sales, 40, 41), "week-40.csv")
    site.publish()
    site.publish(name="weekly")
    return site


@pytest.fixture
def copied(published, tmp_path):
    """A copy of `published` that a test may change, in a folder with an awkward name."""
    return Site(shutil.copytree(published.root, tmp_path / "it's a [copy] a=1"))
