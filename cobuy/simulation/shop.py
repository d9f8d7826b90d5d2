"""The simulated shop, as arrays and as events."""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cobuy.arrays import Int32s
from cobuy.baskets import DAY, Baskets, History, Labels, Orders
from cobuy.errors import InvalidArgument
from cobuy.records import feedback_of
from cobuy.simulation.demand import GUEST, SEGMENTS, Demand, baskets_of_lines
from cobuy.simulation.products import item_event, item_id

MAX_BASKET_SIZE = 500  # keeps even the largest baskets within what one order may hold

_PRICE_SPREAD = 0.3
_ORDERS_PER_BATCH = 1_000


class SimulatedShop:
    """A shop with best sellers and a long tail, themes, trends, regulars, guests and regions.

    The same seed and the same calls give the same baskets, whatever the date. `basket_size` is
    roughly the mean number of items in an order.

    >>> shop = SimulatedShop(seed=1)
    >>> len(shop.history(1000).orders)
    1000
    >>> next(shop.purchases(5))["order_id"]
    '1001'
    """

    def __init__(
        self, seed: int = 0, items: int = 360, customers: int = 2_000, basket_size: float = 6
    ) -> None:
        for name, count in {"items": items, "customers": customers}.items():
            if count < 1:
                raise InvalidArgument(name, "must be at least 1")
        largest = min(items, MAX_BASKET_SIZE)
        if not 1 <= basket_size <= largest:
            raise InvalidArgument("basket_size", f"must be from 1 to {largest}")
        self._seed = seed
        self._items = items
        self._random = np.random.default_rng(seed)
        self._demand = Demand(self._random, items, customers, basket_size)
        self._orders_made = 0
        self._craze: list[int] = []
        self._craze_share = 0.0

    @cached_property
    def item_ids(self) -> list[str]:
        """Every item's id, with the usual best sellers first."""
        return [item_id(number) for number in range(self._items)]

    @property
    def rising(self) -> list[str]:
        """The items that catch on in the last weeks of every history."""
        return [item_id(number) for number in self._demand.rising.tolist()]

    def catalogue(self) -> list[dict[str, Any]]:
        """An `item` event for each item."""
        markups = np.random.default_rng(self._seed).lognormal(0, _PRICE_SPREAD, self._items)
        return [item_event(number, markup) for number, markup in enumerate(markups.tolist())]

    def history(self, orders: int, days: float = 90, end: int | None = None) -> History:
        """New orders, oldest first, over the `days` up to `end` (epoch milliseconds, or now)."""
        return History(self._orders(orders, days, end), feedback_of([]), self.item_ids)

    def purchases(
        self, orders: int, days: float = 90, end: int | None = None
    ) -> Iterator[dict[str, Any]]:
        """What `history` would give, as events with new order ids. Use `days=0` for live orders."""
        first_id = self._orders_made + 1
        return self._events(self._orders(orders, days, end), first_id)

    def start_craze(self, items: Sequence[str] = (), share: float = 0.1) -> list[str]:
        """Put the items together into this share of later orders, in place of any earlier craze.

        Without items, two slow sellers are chosen. Returns the ids.
        """
        if not 0 <= share <= 1:
            raise InvalidArgument("share", "must be from 0 to 1")
        if unknown := set(items).difference(self.item_ids):
            raise InvalidArgument("items", f"must be among item_ids, unlike {min(unknown)!r}")
        self._craze = [self.item_ids.index(item) for item in items] or self._slow_sellers()
        self._craze_share = share
        return [self.item_ids[number] for number in self._craze]

    def _slow_sellers(self) -> list[int]:
        """Two items from the slower half of the range, too far apart to share a theme."""
        half, quarter = self._items // 2, self._items // 4
        first = half + int(self._random.integers(max(quarter, 1)))
        return [first, first + quarter]

    def _orders(self, count: int, days: float, end: int | None) -> Orders:
        for name, amount in {"orders": count, "days": days}.items():
            if amount < 0:
                raise InvalidArgument(name, "must not be negative")
        end = time.time_ns() // 1_000_000 if end is None else end
        ages = np.sort(self._random.random(count))[::-1] * days
        customers, segments = self._demand.visitors(count)
        baskets = self._with_craze(self._demand.baskets(customers, segments, ages))
        self._orders_made += count
        return Orders(
            baskets,
            times=end - (ages * DAY).astype(np.int64),
            customers=_customer_labels(customers),
            segments=Labels(segments, list(SEGMENTS)),
            signs=np.ones(count, np.int64),
        )

    def _with_craze(self, baskets: Baskets) -> Baskets:
        if not self._craze:
            return baskets
        everyone = np.arange(len(baskets))
        fans = everyone[self._random.random(len(baskets)) < self._craze_share]
        return baskets_of_lines(
            np.concatenate((everyone.repeat(baskets.sizes), fans.repeat(len(self._craze)))),
            np.concatenate((baskets.items, np.tile(self._craze, len(fans)))),
        )

    def _events(self, orders: Orders, first_id: int) -> Iterator[dict[str, Any]]:
        for start in range(0, len(orders), _ORDERS_PER_BATCH):
            batch = orders.take(slice(start, start + _ORDERS_PER_BATCH))
            items = [self.item_ids[number] for number in batch.baskets.items.tolist()]
            offsets = batch.baskets.offsets.tolist()
            stamps = np.datetime_as_string(batch.times.astype("datetime64[ms]"), timezone="UTC")
            for row, stamp in enumerate(stamps.tolist()):
                event = {
                    "order_id": str(first_id + start + row),
                    "timestamp": stamp,
                    "segment": batch.segments.names[batch.segments.codes[row]],
                    "items": items[offsets[row] : offsets[row + 1]],
                }
                if (customer := batch.customers.codes[row]) != GUEST:
                    event["customer_id"] = batch.customers.names[customer]
                yield event


def _customer_labels(customers: Int32s) -> Labels:
    """Name only the customers who came: there may be millions who didn't."""
    known = customers != GUEST
    codes = customers.copy()
    came, codes[known] = np.unique(customers[known], return_inverse=True)
    return Labels(codes, [f"c{number + 1}" for number in came.tolist()])
