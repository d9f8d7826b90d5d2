"""Item totals, for the shop or a segment: a cell per measure, era and item, and one per day."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from cobuy.arrays import Int64s, grown
from cobuy.baskets import DAY, Feedback, Orders
from cobuy.counting.clock import (
    ERAS,
    ITEM_MASK,
    KIND_SHIFT,
    RECENT,
    STEADY,
    TIME_MASK,
    TIME_SHIFT,
    WEIGHT,
    Clock,
    eras_of,
)
from cobuy.counting.distinct import distinct
from cobuy.counting.rows import Packed, pack, unpack
from cobuy.counts import Sales
from cobuy.records import digests

MEASURES = (WEIGHT, STEADY, RECENT)  # a cell's kind is a position here, or one of the next two
ORDER_DAYS, FEEDBACK_DAYS = len(MEASURES), len(MEASURES) + 1
ITEMS_PER_ROW = 1024
GROUP_SHIFT = TIME_SHIFT + ERAS.bit_length()


def total_changes(orders: Orders, feedback: Feedback) -> Packed:
    """What orders and feedback add to the shop's totals, which take a row per block of items."""
    cells, counts, weights = _shop_entries(orders, feedback)
    rows = (cells & ITEM_MASK) // ITEMS_PER_ROW
    return pack(range(rows.max(initial=0) + 1), rows, cells, counts, weights)


def segment_changes(orders: Orders) -> Packed:
    """What orders add to each segment's totals, which take a row keyed by the name's digest."""
    orders = orders.take(orders.segments.codes >= 0)
    keys, segments = digests(orders.segments)
    days = segments, _day_cells(ORDER_DAYS, orders), orders.signs, np.zeros_like(segments)
    return pack(keys, *map(np.append, _item_entries(orders, segments), days))


def _shop_entries(orders: Orders, feedback: Feedback) -> list[Int64s]:
    """Distinct cells, with their counts and weights."""
    _, *items = _item_entries(orders, np.zeros(len(orders), np.int64))
    days, places = distinct(
        np.append(_day_cells(ORDER_DAYS, orders), _day_cells(FEEDBACK_DAYS, feedback))
    )
    counts = _sums(places, np.append(orders.signs, feedback.signs), len(days))
    return list(map(np.append, items, (days, counts, np.zeros_like(days))))


def _day_cells(kind: int, events: Orders | Feedback) -> Int64s:
    return kind << KIND_SHIFT | events.times // DAY


def _item_entries(orders: Orders, groups: Int64s) -> tuple[Int64s, Int64s, Int64s, Int64s]:
    """Each entry's group, cell, count and weight, given each order's group."""
    sizes = orders.baskets.sizes
    stems = (groups << GROUP_SHIFT | eras_of(orders) << TIME_SHIFT).repeat(sizes)
    stems, places = distinct(stems | orders.baskets.items)
    counts, *weights = (
        _sums(places, values.repeat(sizes), len(stems))
        for values in (orders.signs, *(measure.weigh(orders) for measure in MEASURES))
    )
    kinds = np.arange(len(MEASURES))[:, None]
    return (
        np.tile(stems >> GROUP_SHIFT, len(MEASURES)),
        np.ravel(kinds << KIND_SHIFT | stems & (1 << GROUP_SHIFT) - 1),
        np.tile(counts, len(MEASURES)),
        np.concatenate(weights),
    )


def _sums(places: Int64s, values: Int64s, length: int) -> Int64s:
    return np.bincount(places, values, length).astype(np.int64)


class Totals:
    """Totals held in memory. Adding to them costs what changed, but for a day's first order."""

    def __init__(self, clock: Clock | None = None) -> None:
        """A segment's totals fade by the shop's `clock`; the shop's own keep time themselves."""
        self.clock = clock or Clock.of([])
        self.orders = 0
        self._keeps_time = clock is None
        self._days = {ORDER_DAYS: Counter[int](), FEEDBACK_DAYS: Counter[int]()}
        self._counts: Int64s = np.zeros(0, np.int64)
        self._exact: dict[int, Int64s] = {}  # by era: a row of weights for each measure
        self._faded = np.zeros((len(MEASURES), 0), np.float32)
        self._sales: Sales | None = None

    def add_rows(self, rows: Sequence[bytes]) -> None:
        entries = unpack(rows)
        self._add(entries.cells, entries.counts, entries.weights)

    def add(self, orders: Orders, feedback: Feedback) -> None:
        self._add(*_shop_entries(orders, feedback))

    def sales(self, n_items: int) -> Sales:
        """A view of the totals, good until the next `add`."""
        if self._sales is None or len(self._sales.counts) != n_items:
            self._reserve(n_items)
            faded = self._faded[:, :n_items]
            self._sales = Sales(self.orders, self.clock.today, self._counts[:n_items], *faded)
        return self._sales

    def _add(self, cells: Int64s, counts: Int64s, weights: Int64s) -> None:
        kinds, items, eras = cells >> KIND_SHIFT, cells & ITEM_MASK, cells >> TIME_SHIFT & TIME_MASK
        is_item = kinds < len(MEASURES)
        touched = items[kinds == 0]
        self._reserve(int(touched.max(initial=-1)) + 1)
        np.add.at(self._counts, touched, counts[kinds == 0])
        for era in np.flatnonzero(np.bincount(eras[is_item])).tolist():
            if era not in self._exact:
                self._exact[era] = np.zeros(self._faded.shape, np.int64)
            chosen = is_item & (eras == era)
            self._exact[era][kinds[chosen], items[chosen]] += weights[chosen]
        moved = self._add_days(kinds[~is_item], items[~is_item], counts[~is_item])
        if moved and self._keeps_time:
            self.clock = Clock.of(self._days[ORDER_DAYS] or self._days[FEEDBACK_DAYS])
        self._fade(slice(None) if moved else touched)
        self._sales = None

    def _add_days(self, kinds: Int64s, days: Int64s, counts: Int64s) -> bool:
        """Returns whether a day became active or empty."""
        moved = False
        for kind, day, count in zip(kinds.tolist(), days.tolist(), counts.tolist(), strict=True):
            active = self._days[kind]
            active[day] += count
            moved |= bool(count) and active[day] in (0, count)
            if not active[day]:
                del active[day]
            self.orders += count * (kind == ORDER_DAYS)
        return moved

    def _fade(self, items: Int64s | slice) -> None:
        factors = np.array([self.clock.factors(measure) for measure in MEASURES])
        self._faded[:, items] = sum(
            self._exact[era][:, items] * factors[:, era, None] for era in sorted(self._exact)
        )

    def _reserve(self, n_items: int) -> None:
        if n_items > len(self._counts):
            room = n_items + n_items // 4
            self._counts, self._faded = grown(self._counts, room), grown(self._faded, room)
            self._exact = {era: grown(weights, room) for era, weights in self._exact.items()}
