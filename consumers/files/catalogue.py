"""Tables with an item on each row. Columns that are no field are its attributes."""

import re
from collections.abc import Iterator

import polars as pl

from cobuy.events import MAX_ID_LENGTH, Attributes, Event, ItemUpdate
from consumers.files.cells import texts
from consumers.files.report import Report
from consumers.files.rows import Rows, rows_of
from consumers.files.spellings import parse_number
from consumers.files.tables import Table
from consumers.limits import MAX_ATTRIBUTES, MAX_TEXT_LENGTH
from consumers.values import now

_TRUTHS = {"true": True, "false": False}
_AVAILABILITY = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "x", "instock", "available"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "outofstock", "unavailable", "soldout"), False),
    **dict.fromkeys(("backorder", "onbackorder", "preorder"), True),
}
_NO_VALUE = r"^(?i:n/?a|#n/a|null|none|nan|-+)$"
_TOTAL = r"^(?i:(grand |sub[ -]?)?totals?|sum|summe|gesamt(summe)?|totale|totaal):?$"
_MEASURE = re.compile(r"-?(0|[1-9]\d{0,10})([.,]\d{1,17})?")  # not a code such as 007 or an EAN
_MOST_ROWS_AN_ITEM = 2


def catalogue_events(table: Table, report: Report) -> Iterator[Event]:
    present, attributes = now(), _attribute_columns(table)
    mark = "," if table.separator == ";" else "."
    positions = table.columns.positions | {f".{at}": at for at in attributes.values()}
    for rows in rows_of(table, report, positions):
        items = rows.ids(rows.column("item"), required=True)
        _refuse_sales(table, items)
        is_total = items.str.contains(_TOTAL) & texts(rows.column("name")).is_null()
        rows.leave_out(is_total, "row is a total")
        fields = _fields_of(rows)
        extras = {f".{at}": _attribute_texts(rows.column(f".{at}")) for at in attributes.values()}
        kept = rows.take("catalogue items")
        others = pl.DataFrame({"item": items, **extras})[kept].iter_rows()
        for values, (item, *cells) in zip(fields[kept].iter_rows(named=True), others, strict=True):
            known = {field: value for field, value in values.items() if value is not None}
            if found := _attributes(dict(zip(attributes, cells, strict=True)), mark):
                known["attributes"] = found
            yield ItemUpdate(item, present, **known)


def _attribute_columns(table: Table) -> dict[str, int]:
    used = table.columns.positions.values()
    columns = {
        heading[:MAX_ID_LENGTH]: position
        for position, heading in enumerate(table.columns.header)
        if heading and position not in used
    }
    if len(columns) > MAX_ATTRIBUTES:
        raise table.source.error(f"has over {MAX_ATTRIBUTES} attribute columns; remove some")
    return columns


def _refuse_sales(table: Table, items: pl.Series) -> None:
    """Order lines whose order column wasn't recognised must not pass for a catalogue."""
    items = items.drop_nulls()
    if not table.source.options.layout and len(items) > _MOST_ROWS_AN_ITEM * items.n_unique():
        raise table.source.error(
            "repeats its items but has no usual order column; "
            "name it with --column order=HEADER, or pass --layout catalogue"
        )


def _fields_of(rows: Rows) -> pl.DataFrame:
    prices = rows.cells.numbers(rows.column("price"))
    prices = prices.set(texts(rows.column("price")).str.contains(_NO_VALUE).fill_null(False), None)
    rows.leave_out(~prices.is_finite() | (prices < 0), "price is not a number from zero up")
    words = texts(rows.column("available")).str.to_lowercase().str.replace_all("[ _]", "")
    available = words.replace_strict(_AVAILABILITY, default=None, return_dtype=pl.Boolean)
    stock = words.cast(pl.Float64, strict=False) > 0
    available = available.zip_with(available.is_not_null(), stock)
    rows.leave_out(words.is_not_null() & available.is_null(), "available is not yes or no")
    return pl.DataFrame(
        {
            "name": texts(rows.column("name")).str.head(MAX_TEXT_LENGTH),
            "category": texts(rows.column("category")).str.head(MAX_ID_LENGTH),
            "price": prices,
            "available": available,
        }
    )


def _attribute_texts(cells: pl.Series) -> pl.Series:
    return texts(cells).str.head(MAX_TEXT_LENGTH)


def _attributes(cells: dict[str, str | None], decimal_mark: str) -> Attributes:
    return {
        name: parse_number(cell, decimal_mark)
        if _MEASURE.fullmatch(cell)
        else _TRUTHS.get(cell.lower(), cell)
        for name, cell in cells.items()
        if cell is not None
    }
