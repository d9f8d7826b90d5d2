"""Keeps the slow-moving parts of ranking current: inferred categories, the blend, the model."""

import time

import msgspec
from msgspec.structs import replace

from cobuy.catalogue.inference import infer_categories
from cobuy.events import ItemUpdate
from cobuy.ranking.learning import Blend, Tuning, learn, panel, tune
from daemon.background.job import IDLE_SECONDS, QUIET_SECONDS, Job
from daemon.memory import release_free_memory
from store.blobs import Blob
from store.books import CATALOGUE, HISTORY
from store.catalogue import read_catalogue
from store.jobs import COUNTING, LEARNING, NOT_AWAITED, SMALL_SHOP, pending
from store.ledger import Ledger
from store.log import Notice
from store.models import BLEND, LEARNED, Learning, Run, read_status, write_status
from store.publishing import publish
from store.redis_store import Store
from store.snapshot import Snapshot
from store.state import Head

PATIENCE_SECONDS = 60.0  # how long learning waits for a lull
AWAITED_SECONDS = 3.0  # how long anything waits with it


class Learner(Job):
    name = LEARNING
    _due_since: float | None = None

    def _work(self) -> None:
        head, status = Head.read(self._store), read_status(self._store, Learning)
        # In a small shop learning is quick, so it counts as pending.
        is_small = max(status.learned.records, head.orders, head.item_ids) <= SMALL_SHOP
        if not (is_small and status.is_due(head)):
            self._report(head.cursor if is_small else NOT_AWAITED)
        if not status.is_due(head):
            self._due_since = None
            if is_small:
                self._log.wait(head.cursor, IDLE_SECONDS)
            else:
                time.sleep(IDLE_SECONDS)
        elif self._finds_lull(head, QUIET_SECONDS if is_small else IDLE_SECONDS):
            self._due_since = None
            status = self._learn(status) if status.wants_model(head) else self._classify(status)
            write_status(self._store, self._deadline(), status)
            release_free_memory()

    def _finds_lull(self, head: Head, seconds: float) -> bool:
        self._due_since = self._due_since or time.monotonic()
        waited = time.monotonic() - self._due_since
        if not self._log.wait(head.cursor, seconds):
            return waited > PATIENCE_SECONDS or not pending(self._store, COUNTING)
        if waited > AWAITED_SECONDS:
            self._report(NOT_AWAITED)
        return waited > PATIENCE_SECONDS

    def _learn(self, status: Learning) -> Learning:
        head = Head.read(self._store)
        snapshot = Snapshot.take(self._store, [*HISTORY, CATALOGUE])
        history = snapshot.history
        run = Run(head.history_changes, len(history.orders) + len(history.feedback), time.time())
        if status.wants_tuning(head):
            status = replace(status, tuned=run, summary=fit_blend(self._store, snapshot).summary)
        relearn(self._ledger, snapshot)
        tastes = panel(self._store.keys, history, snapshot.noise)
        publish(self._store, self._deadline(), tastes)
        return replace(status, learned=run)

    def _classify(self, status: Learning) -> Learning:
        started, seen = time.time(), Head.read(self._store).item_updates
        catalogue = read_catalogue(self._store)
        inferred = {each.item_id: each.category for each in infer_categories(catalogue).assignments}
        updates = [
            ItemUpdate(item_id, int(started * 1000), inferred_category=inferred.get(item_id, ""))
            for item_id, item in catalogue.items()
            if item.inferred_category != inferred.get(item_id, "")
        ]
        self._ledger.record(updates)
        return replace(status, classified=Run(seen + len(updates), len(catalogue), time.time()))


def fit_blend(store: Store, snapshot: Snapshot) -> Tuning:
    """Tune on a snapshot, and store the blend if it is adopted."""
    tuning = tune(snapshot.history, _stored_blend(store), snapshot.noise)
    if tuning.adopted:
        Blob(store, BLEND).write(msgspec.json.encode(tuning.blend))
    return tuning


def relearn(ledger: Ledger, snapshot: Snapshot) -> None:
    """Learn a model with the stored blend, and tell the workers."""
    learned = learn(snapshot.history, _stored_blend(ledger.store), snapshot.noise)
    Blob(ledger.store, LEARNED).write(learned.to_bytes())
    ledger.notify(Notice.MODEL)


def _stored_blend(store: Store) -> Blend:
    return msgspec.json.decode(Blob(store, BLEND).read() or b"{}", type=Blend)
