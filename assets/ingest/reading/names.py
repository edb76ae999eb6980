"""The columns of each kind of file, and the names that they commonly go by."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from model_lib.columns import KNOWN_COVARIATES

# In order of preference, where a file has more than one.
COMMON_NAMES = {
    "sales_date": "date saledate transactiondate invoicedate orderdate businessdate tradingdate "
    "datum fecha weekstart weekstarting weekstartdate weekcommencing weekbeginning weekend "
    "weekending weekenddate datetime timestamp day week ds",
    "start_date": "start from datefrom fromdate validfrom promostart",
    "end_date": "end to dateto todate until validto promoend",
    "product_code": "sku skucode skuid productid productno itemcode itemid itemno itemnbr "
    "itemnumber stockcode articlecode articleno articlenumber plu ean upc gtin barcode product "
    "item article uniqueid",
    "region_code": "storecode storeid storeno storenbr storenumber store shopid shop "
    "branchcode branch outlet site locationid location regionid region",
    "volume": "quantity qty quantitysold qtysold salesquantity salesqty units unitssold unitsales "
    "salesunits salesvolume sold weeklysales sales y",
    "price": "unitprice sellingprice sellprice saleprice",
    "regular_price": "normalprice baseprice listprice standardprice",
    "is_promo": "promo onpromo promotion onpromotion promoflag",
    "is_closed": "closed",
    "is_stockout": "stockout outofstock",
    "planned_promo_vol": "plannedvolume plannedqty plannedunits",
    "category": "productcategory productgroup department",
    "product_name": "name description productdescription",
    "like_product": "like likeproductcode",
}
TEXT_COLUMNS = ("sku", "product_code", "region_code", "category", "product_name", "like_product")
DATE_COLUMNS = ("sales_date", "start_date", "end_date")


@dataclass(frozen=True)
class Kind:
    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]

    @property
    def setting(self) -> str:
        return f"{self.name}_format"

    def implied_columns(self, header: Sequence[str]) -> dict[str, str]:
        """In a plan that has a promotion price, the plain price is the regular one.

        In a product list, `sku` is the user's own code only beside another for the product.
        """
        names = {simplify(name) for name in header}
        if self.name == "products" and "sku" in names:
            others = [name for name in header if simplify(name) != "sku"]
            return {} if match_columns(others, ["product_code"], {}) else {"product_code": "sku"}
        promoted = names & {"promoprice", "promotionprice", "promotionalprice", "offerprice"}
        if self.name != "plan" or not promoted:
            return {}
        has_plain = "price" in names and "regularprice" not in names
        return {"price": min(promoted)} | ({"regular_price": "price"} if has_plain else {})


_SHARED = ("region_code", "category", *KNOWN_COVARIATES)
SALES = Kind("sales", ("sales_date", "product_code", "volume"), _SHARED)
PLAN = Kind("plan", ("product_code",), ("start_date", "end_date", "sales_date", *_SHARED))
PRODUCTS = Kind("products", ("product_code",), ("sku", "product_name", "category", "like_product"))


def simplify(name: str) -> str:
    """Case, spacing, punctuation and a unit in brackets make no difference to a name."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", name.casefold())


def match_columns(
    header: Sequence[str], wanted: Sequence[str], given: dict[str, str]
) -> dict[str, int]:
    """Where each wanted column is: by the settings, by its name, or by a common one."""
    exact, simple = [name.strip() for name in header], [simplify(name) for name in header]
    found: dict[str, int] = {}

    def take(column: str, name: str, names: list[str]) -> None:
        if column not in found and name in names and names.index(name) not in found.values():
            found[column] = names.index(name)

    for column in sorted(wanted, key=lambda column: column not in given):
        take(column, given.get(column, column), exact)
        take(column, simplify(given.get(column, column)), simple)
    for column in wanted:
        for name in () if column in given else COMMON_NAMES.get(column, "").split():
            take(column, name, simple)
    return found
