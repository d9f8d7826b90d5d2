"""Which lists of one kind to refresh next.

An order changes the lists of its own rows at once, and all others a little, through the totals.
So rows that were touched are queued, and a sweep over all rows follows when it is worth its cost.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from cobuy.batches import by_weight
from store.jobs import SMALL_SHOP
from store.state import Cursor, changes_until

REST_WHEN_BUSY = 4  # times as long as the last sweep took
REST_WHEN_LAZY = 50
LAZY_DELAY_SECONDS = 3.0


class Stamp(NamedTuple):
    """Where in the log, and when, a list became out of date."""

    cursor: Cursor
    time: float


class Budget(NamedTuple):
    """What one batch may spend on each kind of row."""

    urgent: int
    queued: int
    swept: int


@dataclass
class Sweep:
    rows: Iterator[int]
    since: Cursor
    is_owed: bool  # whether it counts as pending
    started: float


class Backlog:
    def __init__(self, tolerance: float, since: Cursor) -> None:
        """A sweep is owed once a `tolerance` share of the orders has changed, and at the start."""
        self._tolerance = tolerance
        self._urgent: dict[int, Stamp] = {}
        self._queued: dict[int, Stamp] = {}
        self._sweep: Sweep | None = None
        self._stale: Stamp | None = Stamp(since, time.time())  # the first change not yet swept
        self._drift = 0  # changes since the last sweep began
        self._owed: Cursor | None = since  # the last change that a sweep is owed for
        self._is_forced = True  # that sweep does not wait for a lull
        self._swept_at = self._sweep_seconds = 0.0

    def add(self, rows: Iterable[int], stamp: Stamp, *, urgent: bool = False) -> None:
        for row in rows:
            if urgent:
                self._urgent.setdefault(row, self._queued.pop(row, stamp))
            elif row not in self._urgent:
                self._queued.setdefault(row, stamp)

    def note_drift(self, changes: int, orders: int, stamp: Stamp) -> None:
        """Note changes that touch every list a little."""
        self._stale = self._stale or stamp
        self._drift += changes
        if orders <= SMALL_SHOP or (self._drift > self._tolerance * orders and not self._owed):
            self.owe_sweep(stamp)

    def owe_sweep(self, stamp: Stamp, *, at_once: bool = False) -> None:
        """Note a change that any list may have to show."""
        self._stale = self._stale or stamp
        self._owed = stamp.cursor
        self._is_forced |= at_once

    def wants_sweep(self, orders: int, is_quiet: bool) -> bool:
        now = time.time()
        rested = (now - self._swept_at) / max(self._sweep_seconds, 1e-3)
        if self._sweep and self._sweep.is_owed:  # start again if another would have to follow
            return is_quiet and self._drift > self._tolerance * orders
        if self._owed:
            return self._is_forced or is_quiet or rested > REST_WHEN_BUSY
        is_settled = self._stale is not None and now > self._stale.time + LAZY_DELAY_SECONDS
        return not self._sweep and is_settled and rested > REST_WHEN_LAZY

    def start_sweep(self, rows: Iterator[int], inputs_at: Cursor | None = None) -> None:
        """`inputs_at` is how far other lists that these are made from have come, if they lag.

        Then the sweep waits until they hold something new, and if that is not all, one stays owed.
        """
        if not self._stale or (inputs_at and not _is_past(inputs_at, self._stale.cursor)):
            return
        since = self._sweep.since if self._sweep and self._sweep.is_owed else self._stale.cursor
        self._sweep = Sweep(rows, since, self._owed is not None, time.time())
        self._drift = 0
        if inputs_at and self._owed and not _is_past(inputs_at, self._owed):
            self._stale = Stamp(inputs_at, time.time())
        else:
            self._stale, self._owed, self._is_forced = None, None, False

    def take(self, cost: Callable[[int], int], budget: Budget) -> tuple[list[int], float | None]:
        """The next rows, and when the first of those that were queued became out of date."""
        stamps: dict[int, Stamp] = {}
        for queue, allowed in ((self._urgent, budget.urgent), (self._queued, budget.queued)):
            stamps |= {row: queue.pop(row) for row in next(by_weight(queue, cost, allowed), [])}
        rows = [*stamps, *(row for row in self._swept(cost, budget.swept) if row not in stamps)]
        return rows, min((stamp.time for stamp in stamps.values()), default=None)

    def progress(self, cursor: Cursor) -> Cursor:
        """Up to where everything is published, for a worker that has counted up to `cursor`."""
        waiting = [next(iter(q.values())).cursor for q in (self._urgent, self._queued) if q]
        if self._sweep and self._sweep.is_owed:
            waiting.append(self._sweep.since)
        if self._stale and self._owed:
            waiting.append(self._stale.cursor)
        return min(waiting, key=changes_until, default=cursor)

    def _swept(self, cost: Callable[[int], int], budget: int) -> list[int]:
        if not self._sweep:
            return []
        rows = next(by_weight(self._sweep.rows, cost, budget), [])
        if sum(map(cost, rows)) < budget:
            self._swept_at = time.time()
            self._sweep_seconds, self._sweep = self._swept_at - self._sweep.started, None
        return list(dict.fromkeys(rows))  # a scan may meet a row twice


def _is_past(cursor: Cursor, other: Cursor) -> bool:
    return changes_until(cursor) > changes_until(other)
