"""Tables with an order line on each row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from cobuy.arrays import Int32s, Int64s
from cobuy.baskets import History, Labels
from cobuy.events import MAX_ID_LENGTH, MAX_ORDER_ITEMS, Event, ItemUpdate, Purchase, Refund
from consumers.files.assembly import assemble
from consumers.files.cells import texts
from consumers.files.columns import GROUP
from consumers.files.report import NOT_BOUGHT, NOT_SOLD, TOO_MANY_LINES, Report
from consumers.files.rows import Rows, coded, labels_of, rows_of
from consumers.files.tables import Table
from consumers.limits import MAX_QUANTITY, MAX_TEXT_LENGTH
from consumers.values import now

_ORDER_FIELDS = ("order", "customer", "segment", "timestamp", "status", "cancelled")
_ITEM_DETAILS = ("name", "category", "price")
_UNDONE = r"^(?i:(wc-)?(cancell?ed|refunded|voided))$"  # wc- is how WooCommerce stores them
_UNPAID = r"^(?i:(wc-)?(failed|(auto-|checkout-)?draft)|wc-pending|pending[ _]payment)$"
_DATE_OR_YES = r"[1-9]|^(?i:true|yes)$"


@dataclass(frozen=True)
class Lines:
    """A frame's order lines. Neighbours that agree about their order share a row of `runs`."""

    runs: pl.DataFrame  # order, customer, segment, time, undone
    run_of_row: Int32s
    items: pl.Series
    item_of_row: Int32s
    quantities: pl.Series
    kept: Int64s  # the rows that passed every check


def order_events(table: Table, report: Report) -> Iterator[Event]:
    """The table's orders, and then what it says of each item."""
    present, details = now(), pl.DataFrame()
    for rows in rows_of(table, report, table.columns.positions):
        lines = _lines_of(rows)
        frame = lines.runs[lines.run_of_row[lines.kept]].with_columns(
            item=lines.items[lines.item_of_row[lines.kept]], quantity=lines.quantities[lines.kept]
        )
        yield from _purchases_and_refunds(frame, present)
        if table.columns.positions.keys() & _ITEM_DETAILS:
            details = _latest(pl.concat([details, _details_of(rows, lines, frame)], how="diagonal"))
    for item, time, *values in details.iter_rows():
        given = dict(zip(_ITEM_DETAILS, values, strict=True))
        if known := {field: value for field, value in given.items() if value is not None}:
            yield ItemUpdate(item, time, **known)


def _purchases_and_refunds(frame: pl.DataFrame, present: int) -> Iterator[Event]:
    orders = frame.group_by("order", "customer", "segment", maintain_order=True).agg(
        pl.col("time").min().fill_null(present), "item", "quantity", pl.col("undone").any()
    )
    for order, customer, segment, time, items, quantities, is_undone in orders.iter_rows():
        units = [] if quantities.count(1.0) == len(quantities) else quantities
        yield Purchase(order, time, items, units, customer or "", segment or "")
        if is_undone:
            yield Refund(order, time)


def order_history(tables: list[Table], report: Report) -> History | None:
    """The orders that `order_events` would merge into, or None if there is no row."""
    parts = [
        _lines_of(rows) for table in tables for rows in rows_of(table, report, _counted(table))
    ]
    if not parts:
        return None
    item_labels = labels_of(pl.concat(lines.items for lines in parts))
    line_runs, line_items, first_run, first_item = [], [], 0, 0
    for lines in parts:
        line_runs.append(lines.run_of_row[lines.kept] + first_run)
        line_items.append(item_labels.codes[first_item:][lines.item_of_row[lines.kept]])
        first_run, first_item = first_run + lines.runs.height, first_item + len(lines.items)
    runs_of_lines, items = np.concatenate(line_runs), np.concatenate(line_items)
    orders, order_of_run = _merged(pl.concat(lines.runs for lines in parts), runs_of_lines)
    line_orders = order_of_run[runs_of_lines]
    if orders["undone"].any():
        stands = ~orders["undone"].to_numpy()[line_orders]
        line_orders, items = line_orders[stands], items[stands]
    return assemble(
        line_orders,
        Labels(items, item_labels.names),
        orders["time"].fill_null(now()).to_numpy(),
        labels_of(orders["customer"]),
        labels_of(orders["segment"]),
    )


def _counted(table: Table) -> dict[str, int]:
    """The columns that decide what is counted. In Shopify's export, a name may stand for a SKU."""
    positions = table.columns.positions
    unneeded = () if GROUP in positions else _ITEM_DETAILS
    return {field: position for field, position in positions.items() if field not in unneeded}


def _merged(runs: pl.DataFrame, runs_of_lines: Int32s) -> tuple[pl.DataFrame, Int64s]:
    """A row for each order, and each run's order."""
    if runs["order"].n_unique() == runs.height:
        return runs, np.arange(runs.height)
    has_lines = np.zeros(runs.height, bool)
    has_lines[runs_of_lines] = True
    order_of_run = coded(runs["order"].fill_null(""))[0].astype(np.int64)
    facts = pl.col("time", "customer", "segment", "undone")
    orders = (
        runs.with_columns(pl.when(pl.Series(has_lines)).then(facts), order=order_of_run)
        .group_by("order")
        .agg(facts.exclude("undone").min(), pl.col("undone").any())
    )
    return orders.sort("order"), order_of_run


def _lines_of(rows: Rows) -> Lines:
    if GROUP in rows.frame:
        rows.frame = _completed(rows.frame)
    # An order's own cells repeat on each of its rows, and are read only where they change.
    fields = [pl.col(field) for field in _ORDER_FIELDS if field in rows.frame]
    changes = pl.any_horizontal(field.ne_missing(field.shift()) for field in fields)
    is_start = rows.frame.select(changes).to_series().scatter(0, True)
    starts = np.flatnonzero(is_start.to_numpy())
    sizes = np.diff(starts, append=rows.frame.height)
    run_of_row = np.repeat(np.arange(len(starts), dtype=np.int32), sizes)
    heads = {field: rows.column(field).filter(is_start) for field in _ORDER_FIELDS}
    order = rows.ids(heads["order"], run_of_row, required=True)
    items, item_of_row = rows.distinct("item")
    items = rows.ids(items, item_of_row, required=True)
    quantities = rows.cells.numbers(rows.column("quantity")).fill_null(1.0)
    rows.leave_out(quantities <= 0, NOT_BOUGHT)
    rows.leave_out(quantities > MAX_QUANTITY, "quantity is not a number")  # NaN is the largest
    # These rows refund nothing: an unpaid order may yet be paid, and a line is not its order.
    for field, pattern in (("status", _UNPAID), ("line_status", f"{_UNPAID}|{_UNDONE}")):
        if field in rows.frame:
            rows.leave_out(texts(rows.column(field)).str.contains(pattern), NOT_SOLD)
    order_sizes = pl.DataFrame({"order": order, "size": sizes}).select(pl.sum("size").over("order"))
    rows.leave_out(order_sizes["size"] > MAX_ORDER_ITEMS, TOO_MANY_LINES, run_of_row)
    runs = {
        "order": order,
        "customer": rows.customers(heads["customer"], run_of_row, required=False),
        "segment": rows.ids(heads["segment"], run_of_row, required=False),
        "time": rows.times(heads["timestamp"], run_of_row),
        "undone": _is_undone(heads["status"], heads["cancelled"]),
    }
    kept = rows.take("order lines")
    return Lines(pl.DataFrame(runs), run_of_row, items, item_of_row, quantities, kept)


def _is_undone(statuses: pl.Series, cancellations: pl.Series) -> pl.Series:
    by_status = texts(statuses).str.contains(_UNDONE)
    return (by_status | texts(cancellations).str.contains(_DATE_OR_YES)).fill_null(False)


def _completed(frame: pl.DataFrame) -> pl.DataFrame:
    """Shopify's export, with the Id on each of an order's rows and a name for want of a SKU."""
    frame = pl.DataFrame([texts(cells) for cells in frame])
    order = pl.col("order").drop_nulls().first().over(GROUP)
    return frame.with_columns(order=pl.coalesce(order, GROUP), item=pl.coalesce("item", "^name$"))


def _details_of(rows: Rows, lines: Lines, frame: pl.DataFrame) -> pl.DataFrame:
    prices = rows.cells.numbers(rows.column("price")[lines.kept])
    return frame.select(
        "item",
        pl.col("time").fill_null(0),  # undated, so that any catalogue is newer
        name=texts(rows.column("name")[lines.kept]).str.head(MAX_TEXT_LENGTH),
        category=texts(rows.column("category")[lines.kept]).str.head(MAX_ID_LENGTH),
        price=pl.when(prices.is_finite() & (prices >= 0)).then(prices),
    )


def _latest(details: pl.DataFrame) -> pl.DataFrame:
    by_item = details.sort("time", maintain_order=True).group_by("item", maintain_order=True)
    return by_item.agg(pl.col("time").last(), pl.col(_ITEM_DETAILS).drop_nulls().last())
