"""The views of the ledger: what each counts, and how its rows spread over its shards."""

from collections.abc import Collection
from itertools import chain
from typing import TypeVar

import numpy as np

from cobuy.baskets import Feedback, History, Orders
from cobuy.batches import batched
from cobuy.counting.pairs import pair_changes
from cobuy.counting.profiles import profile_changes
from cobuy.counting.rows import Packed, append, fold
from cobuy.counting.totals import segment_changes, total_changes
from cobuy.records import digest
from store.jobs import SHARDS

Value = TypeVar("Value")

ORDERS_AT_ONCE = 50_000
ROWS_AT_ONCE = 256


def changes_of(view: str, orders: Orders, feedback: Feedback, shards: Collection[int]) -> Packed:
    """What orders and feedback add to the rows of a view, in the given shards."""
    wanted = np.array([number in shards for number in range(SHARDS[view])])
    match view:
        case "pairs":
            return pair_changes(orders, wanted)
        case "profiles":
            return profile_changes(orders, feedback, wanted)
        case "segments":
            return segment_changes(orders)
        case _:
            return total_changes(orders, feedback)


def labels_of(view: str, orders: Orders, feedback: Feedback) -> dict[int, str]:
    """The ids behind the keys of rows, for the views whose keys are digests."""
    names = {
        "profiles": orders.customers.names + feedback.customers.names,
        "segments": orders.segments.names,
    }
    return {digest(name): name for name in names.get(view, [])}


def recount(history: History, view: str, shards: Collection[int]) -> dict[int, Packed]:
    """The rows of some of a view's shards, counted from nothing and folded."""
    rows: Packed = {}
    for start in range(0, max(len(history.orders), len(history.feedback)), ORDERS_AT_ONCE):
        part = slice(start, start + ORDERS_AT_ONCE)
        orders, feedback = history.orders.take(part), history.feedback.take(part)
        append(rows, changes_of(view, orders, feedback, shards))
    return {number: folded(some) for number, some in by_shard(view, rows, shards).items()}


def by_shard(
    view: str, rows: dict[int, Value], shards: Collection[int]
) -> dict[int, dict[int, Value]]:
    split: list[dict[int, Value]] = [{} for _ in range(SHARDS[view])]
    for key, row in rows.items():
        split[key % len(split)][key] = row
    return {number: split[number] for number in shards}


def folded(rows: Packed) -> Packed:
    """The rows in their one shortest form, without those that are empty."""
    runs = chain.from_iterable(map(fold, batched(list(rows.values()), ROWS_AT_ONCE)))
    return {key: row for key, row in zip(rows, runs, strict=True) if row}
