"""Finding a table's header, which may stand below a title."""

import csv
import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from cobuy.errors import CobuyError
from consumers.files.columns import USUAL_NAMES, Columns, chosen_columns, plain, recognise
from consumers.files.source import SEPARATORS, Source

MAX_TITLE_ROWS = 50

_SHOWN_HEADINGS = 12

Row = Sequence[str | None]


@dataclass(frozen=True)
class Header:
    columns: Columns
    row: int  # counted from 1
    separator: str = ""
    last_line: int = 0  # past `row` where a quoted cell holds a line break


def header_among(rows: Iterable[Row], source: Source) -> Header | None:
    for number, row in enumerate(rows, 1):
        if columns := recognise(row, source.options):
            return Header(columns, number)
    return None


def text_header(source: Source) -> Header | None:
    """The header of a text file. Its separator is the one under which it can be recognised."""
    for separator in source.separator or SEPARATORS:
        rows = top_rows(source, separator)
        if header := header_among(rows.values(), source):
            return Header(header.columns, header.row, separator, list(rows)[header.row - 1])
    return None


def top_rows(source: Source, separator: str) -> dict[int, Row]:
    """The first rows of a text file, by the line on which each ends."""
    reader = csv.reader(io.StringIO(source.sample), delimiter=separator, skipinitialspace=True)
    rows: dict[int, Row] = {}
    with suppress(csv.Error):  # the rows above an unclosed quote may still hold the header
        for row in islice(reader, MAX_TITLE_ROWS):
            rows[reader.line_num] = row
    return rows


def no_header(source: Source, rows: Sequence[Row]) -> CobuyError:
    """The error for a file whose first rows hold no header that can be used."""
    widest = max(([cell for cell in row if cell] for row in rows), key=len, default=[])
    present = {plain(cell or "") for row in rows for cell in row}
    for heading in chosen_columns(source.options).values():
        if heading and plain(heading) not in present:
            return source.error(f"has no column {heading!r}; check --column against its header")
    # Only a row that is surely a header is shown: a row of data could describe a person.
    usual = {name for names in USUAL_NAMES.values() for name in names}
    shown = ", ".join(widest[:_SHOWN_HEADINGS]) if usual & set(map(plain, widest)) else ""
    return source.error(
        f"has no usual columns for orders, ratings or a catalogue{shown and f' among {shown}'}; "
        "name them, as in --column order=InvoiceNo --column item=StockCode, "
        "or pass --layout catalogue or --layout baskets"
    )
