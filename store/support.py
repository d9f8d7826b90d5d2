"""The exact number of orders that hold some items: a stored counter plus the log since."""

import threading
from collections.abc import Collection, Iterable
from contextlib import suppress

import numpy as np
from msgspec import Struct

from cobuy.arrays import offsets_of
from cobuy.baskets import Orders
from cobuy.counting.clock import ITEM_MASK, KIND_SHIFT
from cobuy.counting.rows import unpack
from cobuy.counting.totals import ITEMS_PER_ROW
from cobuy.serving.request import MAX_CART, checked_ids
from store.books import ORDERS
from store.errors import Lost
from store.item_ids import ItemIds
from store.itemsets import itemset_key
from store.jobs import ITEMSETS, SHARDS, Shard
from store.log import Log
from store.redis_store import Store
from store.snapshot import Snapshot
from store.state import Cursor, Head
from store.table import Table


class Support(Struct):
    items: list[str]
    count: int
    support: float  # the share of all orders


class Supports:
    """Thread-safe. Sees every event that was stored before the call."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._item_ids = ItemIds(store)
        self._lock = threading.Lock()

    def of(self, item_ids: Iterable[str]) -> Support:
        items = checked_ids("item", item_ids, MAX_CART)
        count = self._count(items)
        return Support(items, count, count / max(Head.read(self._store).orders, 1))

    def _count(self, item_ids: Collection[str]) -> int:
        with self._lock:
            numbers = self._item_ids.sync(Head.read(self._store))
            if not all(item_id in numbers for item_id in item_ids):
                return 0
            items = sorted({numbers[item_id] for item_id in item_ids})
        with suppress(Lost):
            if stored := self._counter(items):
                cursor, count = stored
                since = Log(self._store).between(cursor, Head.read(self._store).cursor)
                return count + sum(_holding(changes.orders, items) for changes in since)
        return _holding(Snapshot.take(self._store, [ORDERS]).history.orders, items)

    def _counter(self, items: list[int]) -> tuple[Cursor, int] | None:
        """A larger itemset has a counter only while it is frequent."""
        if len(items) == 1:
            shard, key, cell = Shard("totals", 0), items[0] // ITEMS_PER_ROW, items[0]
        elif len(items) == 2:
            cell, key = items  # the later item usually has the shorter row
            shard = Shard("pairs", key % SHARDS["pairs"])
        else:
            shard, key, cell = ITEMSETS, itemset_key(items), 0
        cursor, rows = Table.read(self._store, shard, [key])
        if shard == ITEMSETS and not rows[key]:
            return None
        found = unpack([rows[key]])
        in_any_era = (found.cells & ITEM_MASK == cell) & (found.cells >> KIND_SHIFT == 0)
        return cursor, int(found.counts[in_any_era].sum())


def _holding(orders: Orders, items: list[int]) -> int:
    hits = offsets_of(np.isin(orders.baskets.items, items))[orders.baskets.offsets]
    return int(orders.signs[np.diff(hits) == len(items)].sum())
