"""Columns of cells as ids, numbers and times."""

from collections.abc import Callable
from typing import Any

import polars as pl

from cobuy.baskets import DAY
from consumers.files.options import DATE_ORDERS, DECIMAL_MARKS
from consumers.files.spellings import parse_date, parse_number
from consumers.files.tables import Table
from consumers.values import FIRST_EPOCH_MILLISECONDS, LAST_TIME

_ISO_START = r"^[0-9]{4}-"
# Spellings that polars reads a column at once, each with the cells that it is tried on.
_FORMATS = {
    "%Y-%m-%dT%H:%M:%S": _ISO_START,
    "%Y-%m-%d %H:%M:%S": _ISO_START,
    "%Y-%m-%d": _ISO_START,
    "%+": _ISO_START,
    "%Y-%m-%dT%H:%M:%S%.f": _ISO_START,
    "%Y-%m-%d %H:%M:%S%.f": _ISO_START,
    "%Y-%m-%d %H:%M:%S %z": _ISO_START,
    "%Y%m%d": r"^[0-9]{8}$",
    "%Y%m%d%H%M%S": r"^[0-9]{14}$",
}
_SHORT_DATE = r"^(?:[A-Za-z]+,? )?([0-9]{1,2})[./ -]+([0-9]{1,2})[./ -]+[0-9]{2,4}(?:\D|$)"
_SPREADSHEET_DAYS = (30_000, 80_000)  # 1982 to 2119
_SPREADSHEET_EPOCH = 25_569  # 1970, in days from the end of 1899
_UNCLEAR_NUMBER = r"^[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*$"
_CLEAR_DECIMAL = r"([.,])(?:\d\d?|\d{4,})[^\d.,]*$"
_MONTHS_A_YEAR = 12
_DATABASE_NULLS = ["NULL", r"\N"]


def texts(cells: pl.Series) -> pl.Series:
    """Trimmed text, and null for an empty cell or a database's NULL. An item may have any id."""
    if cells.null_count() == len(cells):  # as for every field that a table lacks
        return cells.cast(pl.String)
    if cells.dtype.is_float():  # as pandas writes a column of whole numbers with gaps
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    trimmed = cells.cast(pl.String).str.strip_chars()
    is_empty = trimmed == ""
    for spelling in _DATABASE_NULLS if cells.name != "item" else ():
        is_empty |= trimmed == spelling
    return trimmed.set(is_empty, None) if is_empty.any() else trimmed


class Cells:
    """Reads one table's numbers and dates, and asks the whole table when a spelling is unclear."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._date_order = table.source.options.date_order
        self._decimal_mark = DECIMAL_MARKS.get(table.source.options.decimal or "")

    def numbers(self, cells: pl.Series) -> pl.Series:
        """Null for an empty cell, and NaN for one that can't be read."""
        if cells.dtype.is_numeric():
            return cells.cast(pl.Float64).fill_nan(None)
        whole = cells.cast(pl.Int64, strict=False) if cells.dtype == pl.String else None
        if whole is not None and whole.null_count() == cells.null_count():
            return whole.cast(pl.Float64)
        text = texts(cells)
        distinct = text.drop_nulls().unique(maintain_order=True)
        mark = self._mark_for(distinct)
        numbers = text.cast(pl.Float64, strict=False) if mark == "." else None
        return _filled(
            numbers, text, lambda cell: parse_number(cell, mark), pl.Float64, float("nan")
        )

    def times(self, cells: pl.Series) -> pl.Series:
        """Epoch milliseconds: null for an empty cell, and -1 for one that is no likely time."""
        if cells.dtype in (pl.Datetime, pl.Date):
            times = cells.dt.epoch("ms")
        else:
            times = self._parse_times(texts(cells))
        return times.set(~times.is_between(0, LAST_TIME).fill_null(True), -1)

    def _parse_times(self, text: pl.Series) -> pl.Series:
        times = _machine_times(text)
        if times.null_count() == text.null_count():
            return times
        order = self._order_for(text.filter(times.is_null()))
        return _filled(times, text, lambda cell: parse_date(cell, order), pl.Int64, -1)

    def _order_for(self, dates: pl.Series) -> str:
        if self._date_order is None:
            short = dates.str.extract_groups(_SHORT_DATE).struct.unnest().cast(pl.Int8)
            if (unclear := dates.filter(short["1"] != short["2"])).is_empty():
                return DATE_ORDERS[0]
            self._date_order = self._infer_order(unclear[0])
        return self._date_order

    def _infer_order(self, example: str) -> str:
        firsts, seconds = (self._found(["timestamp"], _SHORT_DATE, group) for group in (1, 2))
        day_first, month_first = (
            any(int(part) > _MONTHS_A_YEAR for part in parts) for parts in (firsts, seconds)
        )
        if day_first == month_first:
            raise self._table.source.error(
                f"has dates such as {example!r}, whose day and month can't be told apart; "
                "set --date-order to dmy or mdy"
            )
        return "dmy" if day_first else "mdy"

    def _mark_for(self, numbers: pl.Series) -> str:
        unclear = numbers.filter(numbers.str.contains(_UNCLEAR_NUMBER))
        if self._decimal_mark is None and not unclear.is_empty():
            self._decimal_mark = self._infer_mark(unclear)
        return self._decimal_mark or "."

    def _infer_mark(self, unclear: pl.Series) -> str:
        marks = self._found(["quantity", "price", "rating"], _CLEAR_DECIMAL, 1)
        if len(marks) == 1:
            return marks.pop()
        # Where a comma is the decimal mark, CSV is written with semicolons.
        if self._table.separator != ";" and not unclear.str.contains(",").any():
            return "."
        raise self._table.source.error(
            f"has the {unclear.name} {unclear[0]!r}, which could be thousands or a fraction; "
            "set --decimal to point or comma"
        )

    def _found(self, fields: list[str], pattern: str, group: int) -> set[str]:
        """Every match of a pattern's group in those of the fields that the table has."""
        positions = self._table.columns.positions
        return {
            match
            for frame in self._table.read({f: positions[f] for f in fields if f in positions})
            for cells in frame
            for match in texts(cells.unique()).str.extract(pattern, group).drop_nulls().unique()
        }


def _machine_times(text: pl.Series) -> pl.Series:
    """The times in cells that a program wrote, and null for the rest."""
    times = pl.Series(dtype=pl.Int64).clear(len(text))
    for spelling, pattern in _FORMATS.items():
        if (tried := text.str.contains(pattern).fill_null(False) & times.is_null()).any():
            parsed = text.str.to_datetime(spelling, strict=False, cache=False).dt.epoch("ms")
            times = parsed.zip_with(tried, times)
        if times.null_count() == text.null_count():
            return times
    return times.zip_with(times.is_not_null(), _numeric_times(text))


def _numeric_times(text: pl.Series) -> pl.Series:
    number = pl.lit(text).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    moment = (
        pl.when(number.is_between(*_SPREADSHEET_DAYS))
        .then((number - _SPREADSHEET_EPOCH) * DAY)
        .when(number < FIRST_EPOCH_MILLISECONDS)
        .then(number * 1000)
        .otherwise(number)
    )
    return pl.select(moment.round().cast(pl.Int64, strict=False)).to_series()


def _filled(
    values: pl.Series | None,
    text: pl.Series,
    parse: Callable[[str], Any],
    dtype: type[pl.DataType],
    unreadable: float,
) -> pl.Series:
    """The values, with their gaps filled by parsing each distinct cell once."""
    missing = (text if values is None else text.filter(values.is_null())).drop_nulls().unique()
    parsed = pl.Series([parse(cell) for cell in missing], dtype=dtype).fill_null(unreadable)
    filling = text.replace_strict(missing, parsed, default=None, return_dtype=dtype)
    return filling if values is None else values.zip_with(values.is_not_null(), filling)
