"""The daemon's counters, kept in memory for evaluation and tuning."""

import numpy as np
from numpy.typing import NDArray

from cobuy.arrays import Float32s, Int32s
from cobuy.baskets import Feedback, History, Orders
from cobuy.counting.pairs import pair_changes, pair_rows
from cobuy.counting.profiles import profile_changes, profiles
from cobuy.counting.rows import Packed, append
from cobuy.counting.totals import Totals
from cobuy.counts import PairRows, Profiles, Sales
from cobuy.records import digest, feedback_of


class Tally:
    def __init__(self, history: History, n_items: int | None = None) -> None:
        self._n_items = len(history.item_ids) if n_items is None else n_items
        self._totals = Totals()
        self._pairs: Packed = {}
        self._profiles: Packed = {}
        self.add(history.orders, history.feedback)

    def add(self, orders: Orders, feedback: Feedback | None = None) -> None:
        feedback = feedback_of([]) if feedback is None else feedback
        self._totals.add(orders, feedback)
        append(self._pairs, pair_changes(orders))
        append(self._profiles, profile_changes(orders, feedback))

    def sales(self) -> Sales:
        return self._totals.sales(self._n_items)

    def pair_rows(self, items: Int32s) -> PairRows:
        rows = [self._pairs.get(item, b"") for item in items.tolist()]
        return pair_rows(items, rows, self._totals.clock, self._n_items)

    def profiles(self, customer_ids: list[str]) -> Profiles:
        rows = [self._profiles.get(digest(customer), b"") for customer in customer_ids]
        return profiles(rows, self._totals.clock)

    def ages(self, days: NDArray[np.integer]) -> Float32s:
        return self._totals.clock.ages(days)
