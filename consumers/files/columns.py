"""Which column holds what, and so which kind of table it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cobuy.errors import InvalidArgument
from consumers.files.options import FileOptions

# Usual headers for each field, best first, in lower case and without spaces or punctuation.
_USUAL_NAMES = {
    "order": """orderid ordernumber orderno ordernum orderref orderreference invoiceno invoiceid
        invoicenumber invoice transactionid transactionno transactionnumber basketid receiptid
        receiptno receiptnumber billno amazonorderid incrementid order transaction basket tid""",
    "item": """itemid productid sku lineitemsku itemsku productsku variantsku stockcode productcode
        itemcode itemno itemnumber productno productnumber articleid articlenumber movieid asin
        ean upc gtin barcode isbn item product article""",
    "customer": """customerid userid clientid customerno customernumber memberid membernumber
        householdid householdkey buyerid customer user customeremail email billingemail""",
    "quantity": """quantity qty lineitemquantity itemquantity productquantity orderquantity
        quantityordered qtyordered quantitypurchased quantitysold units""",
    "timestamp": """timestamp orderdatetime orderdate invoicedate transactiontimestamp
        transactiondate purchasedate orderedat createdat datecreated datetime date ordertime
        time""",
    "segment": "segment market country",
    "status": "financialstatus orderstatus",
    "line_status": "linestatus lineitemstatus itemstatus status",
    "cancelled": "cancelledat canceledat",
    "rating": "rating stars score value",
    "name": """productname itemname lineitemname producttitle title name description
        itemdescription productdescription""",
    "category": "category productcategory categoryname categories producttype genres",
    "price": "price unitprice lineitemprice itemprice productprice variantprice regularprice",
    "available": "available instock isavailable availability stockstatus stock",
}
USUAL_NAMES = {field: tuple(names.split()) for field, names in _USUAL_NAMES.items()}
GROUP = "group"  # in Shopify's export, what ties a row without an order id to its order
FIELDS = {
    "orders": (
        *("order", "item", "customer", "quantity", "timestamp", "segment"),
        *("status", "line_status", "cancelled", "name", "category", "price"),
    ),
    "ratings": ("customer", "item", "rating", "timestamp"),
    "catalogue": ("item", "name", "category", "price", "available"),
}
REQUIRED = {
    "orders": {"order", "item"},
    "ratings": {"customer", "item", "rating"},
    "catalogue": {"item"},
}


@dataclass(frozen=True)
class Columns:
    """A table's header, and the position in it of each field."""

    layout: str
    header: list[str]
    positions: dict[str, int]

    @property
    def headings(self) -> dict[str, str]:
        return {field: self.header[position] for field, position in self.positions.items()}


def plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())


def recognise(cells: Sequence[str | None], options: FileOptions) -> Columns | None:
    """The columns, if this row is the header of a table that can be read."""
    header = [(cell or "").strip() for cell in cells]
    found = _find_fields([plain(heading) for heading in header], chosen_columns(options))
    if found is None:
        return None
    layout = options.layout or _layout_of(found)
    if layout is None or not REQUIRED[layout] <= found.keys():
        return None
    positions = {field: found[field] for field in FIELDS[layout] if field in found}
    if layout == "orders" and GROUP in found:
        positions[GROUP] = found[GROUP]
    return Columns(layout, header, positions)


def chosen_columns(options: FileOptions) -> dict[str, str]:
    """The heading that `--column` gives each field. An empty one turns the field off."""
    chosen = {}
    for choice in options.column:
        name, equals, heading = choice.partition("=")
        field = name.strip().lower().removesuffix("_id")
        if field not in USUAL_NAMES or not equals:
            fields = ", ".join(USUAL_NAMES)
            raise InvalidArgument("--column", f"takes FIELD=HEADER; the fields are {fields}")
        chosen[field] = heading
    return chosen


def _find_fields(header: list[str], chosen: dict[str, str]) -> dict[str, int] | None:
    wanted = {field: plain(heading) for field, heading in chosen.items()}
    if any(name and name not in header for name in wanted.values()):
        return None
    candidates = {field: list(names) for field, names in USUAL_NAMES.items()}
    free = set(header) - set(wanted.values())

    def best(names: list[str]) -> str:
        return next(filter(free.__contains__, names), "")

    is_shopify = {"name", "lineitemquantity"} <= set(header) and "orderid" not in header
    if is_shopify:  # an order's rows share its Name, and only the first has its Id
        candidates["order"], wanted[GROUP] = ["id", "name"], "name"
    elif not any(wanted.get(field) or best(candidates[field]) for field in ("order", "customer")):
        candidates["item"].insert(candidates["item"].index("asin"), "id")  # before the barcodes
    names = {field: best(usual) for field, usual in candidates.items()} | wanted
    found = {field: header.index(name) for field, name in names.items() if name}
    is_bare_name = names["name"] == "name" and "name" not in wanted
    # Among orders, a bare Name may be the buyer's, unless it stands right after the item.
    if "order" in found and is_bare_name and found["name"] - 1 != found.get("item"):
        del found["name"]
    if "order" in found and "name" in found:
        found.setdefault("item", found["name"])
    return found


def _layout_of(found: dict[str, int]) -> str | None:
    if "order" in found:
        return "orders"
    if "customer" in found:
        return "ratings"
    describes_items = found.keys() & {"name", "category", "price", "available"}
    looks_like_sales = {"quantity", "timestamp"} <= found.keys()
    return "catalogue" if describes_items and not looks_like_sales else None
