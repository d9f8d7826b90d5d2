"""The loop that follows the log for the shards that this daemon holds."""

import logging
import time
from collections.abc import Callable

from cobuy.batches import batched
from daemon import metrics
from daemon.loops import Loop
from daemon.memory import release_free_memory
from daemon.refresh.mirror import Mirror
from daemon.refresh.shift import Shift
from daemon.settings import Settings
from store.errors import Lost
from store.jobs import COUNTING
from store.leases import Leases
from store.log import Changes, Log, Notice
from store.publishing import KEYS_PER_WRITE, publish
from store.redis_store import Store
from store.snapshot import Snapshot
from store.state import Cursor, changes_until
from store.strays import stray_keys

QUIET_SECONDS = 0.1
BULK_PAUSE_SECONDS = 0.04  # in a backfill, entries are cheaper to read several at a time
STREAM_SECONDS = 0.25  # batches this close together are a stream
IDLE_SECONDS = 1.0
PATIENCE_SECONDS = 300.0  # a rebuild is one step

log = logging.getLogger("cobuy")


def counting_leases(store: Store) -> Leases:
    return Leases(store, "counting", list(COUNTING))


class Worker:
    """Each step counts a batch of changes, refreshes a batch of lists and folds a few rows."""

    def __init__(
        self, store: Store, settings: Settings, prepare: Callable[[], None] | None = None
    ) -> None:
        """`prepare` runs in the loop's thread, before the first step."""
        self._store = store
        self._settings = settings
        self._prepare = prepare
        self._log = Log(store)
        self._shift: Shift | None = None
        self._last_change = self._last_check = self._released_at = 0.0
        self._is_in_stream = False
        self.leases = counting_leases(store)
        self.loop = Loop("counting", self._step, patience=PATIENCE_SECONDS)
        self.mirror: Mirror | None = None
        self.is_ready = False

    def _step(self) -> None:
        if self._prepare:
            self._prepare()
            self._prepare = None
        mirror = self.mirror = self.mirror or Mirror(self._store, self._settings)
        jobs = self.leases.current.jobs
        shift, self._shift = self._shift, None  # only a step that ends well hands it on
        if not shift or (shift.jobs, shift.mirror) != (jobs, mirror):
            shift = Shift(self._store, mirror, jobs)
        may_refresh = self._count(shift)
        # Taken before rows are read, so that a worker that is paused writes with an old deadline.
        lease = self.leases.current
        if may_refresh and lease.jobs == jobs and not self._refresh(shift, lease.deadline):
            self._rest(shift)
        self._shift = shift

    def _count(self, shift: Shift) -> bool:
        """Advance whatever is furthest behind. Says whether the shift is level, and can go on."""
        cursor, *ahead = sorted(shift.cursors, key=changes_until)
        try:
            if not all(map(self._log.continues_from, ahead)):
                raise Lost
            changes = self._read(cursor, ahead[0] if ahead else None)
            if Notice.REBUILD in changes.notices:
                self._rebuild(shift, shift.cursors)
            elif changes.entries:
                with metrics.BATCH_SECONDS.labels("count").time():
                    shift.count(changes)
                self._note_pace(changes)
        except Lost:
            log.warning("Counters and ledger have parted, so they are recounted from the ledger.")
            self._rebuild(shift, {at for at in shift.cursors if not self._log.continues_from(at)})
        return not ahead and shift.mirror is self.mirror

    def _note_pace(self, changes: Changes) -> None:
        """Entries that have piled up are a stream too, or one long step would lead to the next."""
        now = time.monotonic()
        is_soon = now < self._last_change + STREAM_SECONDS
        self._is_in_stream = is_soon or changes.is_bulk or len(changes.entries) > 1
        self._last_change = now

    def _read(self, cursor: Cursor, until: Cursor | None) -> Changes:
        changes = self._log.read(cursor, until)
        while not until and changes.is_bulk and not changes.is_full:
            if not self._log.wait(changes.end, QUIET_SECONDS):
                break
            time.sleep(BULK_PAUSE_SECONDS)
            self._log.extend(changes)
        return changes

    def _refresh(self, shift: Shift, deadline: int) -> bool:
        """Says whether there was anything to do."""
        is_quiet = time.monotonic() > self._last_change + QUIET_SECONDS
        with metrics.BATCH_SECONDS.labels("refresh").time():
            has_published = shift.refresh(deadline, is_quiet, self._is_in_stream and not is_quiet)
        self.is_ready = True
        return shift.counters.fold_some() or has_published

    def _rest(self, shift: Shift) -> None:
        if time.monotonic() > self._last_check + IDLE_SECONDS:
            self._last_check = time.monotonic()
            shift.check()
            if shift.is_done and self._released_at < self._last_change:
                self._released_at = self._last_check
                release_free_memory()
        self._log.wait(shift.mirror.cursor, IDLE_SECONDS if shift.is_done else QUIET_SECONDS)

    def _rebuild(self, shift: Shift, cursors: set[Cursor]) -> None:
        """Recount the shards at these cursors. A new mirror ends the shift, so a sweep follows."""
        with self._log.held():
            found = list(self._store.scan_keys(f"{self._store.keys.prefix}:"))
            snapshot = Snapshot.take(self._store)
            strays = list(stray_keys(found, self._store.keys, snapshot.history))
            for keys in batched(strays, KEYS_PER_WRITE):  # each with the deadline of the moment
                publish(self._store, self.leases.current.deadline, dict.fromkeys(keys))
            for cursor in cursors:
                shift.counters.rebuild(cursor, snapshot)
            self.mirror = Mirror(self._store, self._settings, snapshot)
