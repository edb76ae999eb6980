import zipfile

import polars as pl
import pytest

from assets.export import export_order_sheet, write_table
from assets.ingest.reading.names import PRODUCTS
from assets.ingest.reading.reader import Reader

CODES = ["007", "1E5", "12345678901234567890", "3-4", "A1", "42"]
FORMULAS = ["=1+1", "+1", "-A1", "@SUM(A1)", "{=A1}", "https://example.com"]


def test_the_order_sheet_has_each_product_and_week_with_its_name(published, tmp_path):
    assert export_order_sheet(published.project, tmp_path / "order.xlsx", "shop") == 4 * 4 + 3
    sheet = pl.read_excel(tmp_path / "order.xlsx", engine="calamine")
    assert sheet.row(0)[:3] == ("shop", "007", "<b>Bond</b> & 'Co'")
    total = published.value("SELECT sum(forecast) FROM latest_forecast WHERE retailer = 'shop'")
    assert sheet["forecast"].sum() == pytest.approx(total, abs=0.1)


def test_in_a_workbook_all_text_stays_text(tmp_path):
    write_table(pl.DataFrame({"text": CODES + FORMULAS}), tmp_path / "out.xlsx")
    assert (
        pl.read_excel(tmp_path / "out.xlsx", engine="calamine")["text"].to_list()
        == CODES + FORMULAS
    )
    sheet = zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet


def test_in_a_csv_codes_are_guarded_and_read_back_and_formulas_are_disarmed(tmp_path):
    out = tmp_path / "out.csv"
    write_table(pl.DataFrame({"product_code": CODES, "name": FORMULAS}), out)
    written = pl.read_csv(out, infer_schema=False)
    assert written["product_code"].to_list() == [*(f'="{code}"' for code in CODES[:4]), "A1", "42"]
    assert written["name"][:4].to_list() == [f"'{formula}" for formula in FORMULAS[:4]]
    [reading] = Reader(PRODUCTS).read(out)
    assert reading.rows["product_code"].to_list() == CODES
