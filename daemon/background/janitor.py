"""Expires old orders, erases forgotten customers and trims the log."""

import time

from daemon.background.job import IDLE_SECONDS, Job
from daemon.settings import USUAL_MAX_ORDERS
from store.counters import least_counted
from store.erasure import erase
from store.expiry import expire
from store.jobs import COUNTING, ITEMSETS, TIDYING
from store.ledger import RECORDS_PER_WRITE
from store.state import START, Head, changes_until

TRIM_SECONDS = 1.5


class Janitor(Job):
    name = TIDYING
    _trim_next = START
    _trimmed_at = 0.0

    def _work(self) -> None:
        cursor = Head.read(self._store).cursor
        self._trim()
        erase(self._ledger)
        limit = self._settings.max_orders or USUAL_MAX_ORDERS
        if expire(self._ledger, limit, self._settings.window_days) < RECORDS_PER_WRITE:
            self._report(cursor)
            self._log.wait(cursor, IDLE_SECONDS)

    def _trim(self) -> None:
        """Trim to where all counters stood a moment ago, which covers what a failover may lose."""
        if time.monotonic() > self._trimmed_at + TRIM_SECONDS:
            counted = least_counted(self._store, [*COUNTING.values(), ITEMSETS])
            self._log.trim(min(self._trim_next, counted, key=changes_until))
            self._trim_next, self._trimmed_at = counted, time.monotonic()
