from assets.prune import prune
from tests.shops import week


def test_pruning_keeps_sales_and_each_retailers_latest_forecast_and_its_models(copied):
    sales = copied.value("SELECT sum(volume) FROM sales")
    assert prune(copied.project, week(99)) == (1, 3)
    assert copied.query("SELECT DISTINCT origin FROM forecast_history").rows() == [(week(41),)]
    assert copied.value("SELECT sum(volume) FROM sales") == sales
    assert [path.name for path in (copied.root / "reports/shop").iterdir()] == [f"{week(41)}.html"]
    assert {path.name[:10] for path in copied.root.glob("data/models/*/*")} == {str(week(40))}
