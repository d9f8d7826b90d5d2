"""A frame of a table's rows, and the checks that leave some of them out."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from cobuy.arrays import Bools, Int32s, Int64s
from cobuy.baskets import Labels
from cobuy.events import MAX_ID_LENGTH, customer_key
from consumers.files.cells import Cells, texts
from consumers.files.columns import GROUP
from consumers.files.report import Report
from consumers.files.tables import Table
from consumers.values import now

OVERFLOW = "overflow"

_GUARDED_ID = r"""^="(.*)"$|^'([0-9]+)$"""  # how exports keep Excel from dropping zeros
_ROUNDED_ID = r"^\d[.,]\d+E\+\d\d$"
_WHOLE_FLOAT = r"^[0-9]+\.0$"
_SHOWN_FIELDS = ("order", "item", "quantity", "rating", "timestamp")
_SHOWN_LENGTH = 40
_TOO_WIDE = "row has more cells than the header"


class Rows:
    """Checks take a column's values, and `codes` where each row's value is `values[codes[row]]`."""

    def __init__(
        self, frame: pl.DataFrame, first_row: int, table: Table, cells: Cells, report: Report
    ) -> None:
        self.frame = frame
        self.cells = cells
        self.kept: Bools = np.ones(frame.height, bool)
        self._first_row = first_row
        self._table = table
        self._report = report
        if OVERFLOW in frame and frame[OVERFLOW].null_count() < frame.height:
            self.leave_out(texts(frame[OVERFLOW]).is_not_null(), _TOO_WIDE)

    def column(self, field: str) -> pl.Series:
        """A field's cells, which are all empty if the table has no such column."""
        if field in self.frame:
            return self.frame[field]
        return pl.Series(field, dtype=pl.String).clear(self.frame.height)

    def distinct(self, field: str) -> tuple[pl.Series, Int32s]:
        """A field's distinct cells and each row's code, so that a cell is checked only once."""
        cells = self.frame[field]
        codes, values = coded(cells if cells.dtype == pl.String else texts(cells))
        if codes.min() < 0:
            values, codes = values.clear(1).append(values), codes + 1
        return values.alias(field), codes

    def leave_out(self, is_bad: pl.Series, reason: str, codes: Int32s | None = None) -> None:
        if not is_bad.any():
            return
        flags = is_bad.fill_null(False).to_numpy()
        is_dropped = (flags if codes is None else flags[codes]) & self.kept
        self.kept ^= is_dropped
        is_filled = pl.any_horizontal(pl.all().cast(pl.String).str.strip_chars() != "")
        losses = self.frame.filter(is_dropped).select(is_filled).to_series().arg_true()
        rows = np.flatnonzero(is_dropped)[losses]  # a blank row is no loss
        if len(rows):
            examples = (self._describe(int(row), reason != _TOO_WIDE) for row in rows)
            self._report.leave_out(reason, examples, len(rows))

    def ids(self, cells: pl.Series, codes: Int32s | None = None, *, required: bool) -> pl.Series:
        field, ids = cells.name, texts(cells)
        if not required and field not in self.frame:
            return ids
        if (ids.str.starts_with("=") | ids.str.starts_with("'")).any():
            ids = texts(ids.str.replace(_GUARDED_ID, "${1}${2}"))
        if ids.str.ends_with(".0").all() and ids.str.contains(_WHOLE_FLOAT).all():
            ids = ids.str.strip_suffix(".0")  # as pandas writes a column of numbers with gaps
        if required:
            self.leave_out(ids.is_null(), f"{field} is empty", codes)
            self.leave_out(ids == self._table.columns.headings[field], "header is repeated", codes)
        too_long = ids.str.len_chars() > MAX_ID_LENGTH
        self.leave_out(too_long, f"{field} is over {MAX_ID_LENGTH} characters", codes)
        rounded = ids.str.contains(_ROUNDED_ID)
        self.leave_out(rounded, f"{field} was rounded by a spreadsheet, as in 1.2E+15", codes)
        return ids

    def customers(
        self, cells: pl.Series, codes: Int32s | None = None, *, required: bool
    ) -> pl.Series:
        ids = self.ids(cells, codes, required=required)
        addresses = ids.filter(ids.str.contains("@", literal=True)).unique().to_list()
        return ids.replace(addresses, list(map(customer_key, addresses))) if addresses else ids

    def times(self, cells: pl.Series, codes: Int32s | None = None) -> pl.Series:
        """Null where a row has no time, or one in the future."""
        times = self.cells.times(cells)
        self.leave_out(times < 0, "timestamp is not a date from 1970 to 2200", codes)
        return times.set((times > now()).fill_null(False), None)

    def take(self, what: str) -> Int64s:
        """The positions of the rows that passed every check, which are reported as taken."""
        kept = np.flatnonzero(self.kept)
        self._report.take(what, len(kept))
        return kept

    def _describe(self, row: int, with_cells: bool) -> str:
        sheet = self._table.sheet and f"{self._table.sheet} "
        cells = self.frame.row(row, named=True)
        shown = [
            f"{field} {str(cells[field])[:_SHOWN_LENGTH]}"
            for field in _SHOWN_FIELDS
            if with_cells and cells.get(field) is not None and "@" not in str(cells[field])
        ]
        return f"{sheet}row {self._first_row + row}: {', '.join(shown)}".removesuffix(": ")


def rows_of(table: Table, report: Report, positions: dict[str, int]) -> Iterator[Rows]:
    """Those columns of the table's rows, cut between orders so that each stays together."""
    report.columns |= {
        field: heading for field, heading in table.columns.headings.items() if field != GROUP
    }
    if table.separator:  # an unquoted separator in a name would shift the cells after it
        positions = positions | {OVERFLOW: len(table.columns.header)}
    cells, first_row = Cells(table), table.first_row
    for frame in _cut_between_orders(_read_ahead(table.read(positions))):
        if frame.height:
            yield Rows(frame, first_row, table, cells, report)
        first_row += frame.height


def _read_ahead(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Parse the next frame on another thread while this one is checked."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(lambda: next(frames, None))
        while (frame := coming.result()) is not None:
            coming = reader.submit(lambda: next(frames, None))
            yield frame


def _cut_between_orders(frames: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    held = next(frames, pl.DataFrame())
    for frame in frames:
        key = next((field for field in (GROUP, "order") if field in frame), None)
        if key and held.height:
            continued = int(frame[key].ne_missing(held[key].tail(1)).arg_max() or 0)
            held, frame = held.vstack(frame.head(continued)), frame.slice(continued)
        yield held
        held = frame
    yield held


def labels_of(values: pl.Series) -> Labels:
    """Number the distinct values in the order of their appearance. Nulls get the code -1."""
    codes, distinct = coded(values)
    return Labels(codes, distinct.to_list())


def coded(values: pl.Series) -> tuple[Int32s, pl.Series]:
    """Like `labels_of`, but the distinct values stay a column."""
    categories = values.cast(pl.Categorical(pl.Categories.random()))
    codes = categories.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    distinct = pl.int_range(codes.max(initial=-1) + 1, dtype=pl.UInt32, eager=True)
    return codes, distinct.cat.to(categories.dtype).cast(pl.String)
