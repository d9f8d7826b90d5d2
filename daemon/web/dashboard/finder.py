"""Finds items by the words of their name, id or category, best sellers first."""

import threading
import time
from itertools import islice

import numpy as np

from cobuy.counting.totals import Totals
from daemon.refresh.mirror import UNLISTED, Mirror
from store.jobs import Shard
from store.redis_store import Store
from store.table import Table

REST = 30  # times as long as indexing took, before it is done again


class Finder:
    """Thread-safe. It indexes only while someone searches."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._texts: dict[str, str] = {}
        self._cursor = ""
        self._not_before = 0.0

    def find(self, mirror: Mirror, query: str, most: int) -> list[str]:
        """An item whose id is the query comes first."""
        with self._lock:
            started = time.monotonic()
            if self._cursor != mirror.cursor and started > self._not_before:
                self._cursor, self._texts = mirror.cursor, self._index(mirror)
                self._not_before = started + REST * (time.monotonic() - started)
        longest, *others = sorted(query.casefold().split(), key=len, reverse=True) or [""]
        matches = (
            item_id
            for item_id, text in self._texts.items()
            if longest in text and all(word in text for word in others) and item_id != query
        )
        exact = [query] if query in mirror.numbers else []
        return [*exact, *islice(matches, most - len(exact))]

    def _index(self, mirror: Mirror) -> dict[str, str]:
        ids = list(mirror.numbers.ids)
        totals = Totals()  # the mirror's own are for the counting thread alone
        totals.add_rows(list(Table.read(self._store, Shard("totals", 0))[1].values()))
        texts = {}
        for number in np.argsort(-totals.sales(len(ids)).counts, kind="stable").tolist():
            item = mirror.catalogue.get(ids[number], UNLISTED)
            texts[ids[number]] = f"{item.name} {ids[number]} {item.best_category}".casefold()
        return texts
