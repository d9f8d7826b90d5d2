"""Re-mines the rules, and keeps the counters of frequent itemsets live in between."""

import time
from dataclasses import dataclass
from functools import partial

import msgspec
import numpy as np
from msgspec.structs import replace

from cobuy.arrays import Int64s
from cobuy.counting.rows import Packed
from cobuy.events import Item
from cobuy.mining.counter import ItemsetCounter
from cobuy.mining.miner import Mined, mine
from cobuy.mining.published import first_by_item
from cobuy.mining.rules import Rules
from cobuy.mining.thresholds import OverBudget, Thresholds
from cobuy.noise import likely_noise
from daemon.background.job import IDLE_SECONDS, QUIET_SECONDS, Job
from daemon.settings import MINING as THRESHOLDS
from store.atomic import write
from store.blobs import Blob
from store.books import CATALOGUE, ORDERS
from store.itemsets import itemset_changes, itemset_keys
from store.jobs import ITEMSETS, MINING, SMALL_SHOP, TOLERANCE, short_of
from store.log import Changes, Notice
from store.models import RULES, Mining, write_status
from store.publishing import publish_family
from store.snapshot import Snapshot
from store.state import Head
from store.table import Table

MOST_KEPT = 1_000_000  # rules, and itemsets
REST = 20  # times as long as mining took
SHORTEST_REST_SECONDS, LONGEST_REST_SECONDS = 5.0, 240.0
FOLD_AFTER_SECONDS = 10.0
BULK_LULL_SECONDS = 0.5  # a backfill pauses to fetch


@dataclass
class Round:
    """One mining, and what has happened since."""

    rules: Rules  # strongest first
    item_ids: list[str]
    noise: set[str]  # as mined
    hidden: set[str]  # as published
    table: Table
    counter: ItemsetCounter
    keys: Int64s
    status: Mining = Mining()
    changed_orders: int = 0
    has_other_noise: bool = False
    stale_since: float | None = None

    @property
    def is_owed(self) -> bool:
        """Whether so much has changed that the next mining counts as pending."""
        orders = self.rules.itemsets.orders
        tolerated = TOLERANCE * orders if orders > SMALL_SHOP else 0
        return self.has_other_noise or self.changed_orders > tolerated

    @property
    def has_rested(self) -> bool:
        rest = min(max(REST * self.status.seconds, SHORTEST_REST_SECONDS), LONGEST_REST_SECONDS)
        return self.stale_since is not None and time.monotonic() > self.stale_since + rest

    def itemset_changes(self, changes: Changes) -> Packed:
        if not len(self.keys):  # as all through a first backfill, which needs no decoding then
            return {}
        orders = changes.orders
        return itemset_changes(self.keys, self.counter.count(orders.baskets, orders.signs))


class Miner(Job):
    name = MINING
    _round: Round | None = None

    def _forget(self) -> None:
        self._round = None

    def _work(self) -> None:
        current, self._round = self._round, None  # an error ends the round
        if current is None:
            self._report(short_of(Head.read(self._store).cursor))
            current = self._mine()
        if self._follow(current):
            self._round = current

    def _follow(self, current: Round) -> bool:
        """Count one batch. Says whether the rules may stand."""
        table = current.table
        changes = self._log.read(table.state.cursor)
        if changes.entries:
            write(self._store, table.add(changes.end, current.itemset_changes(changes), {}))
            current.changed_orders += sum(len(diff.keys) for diff in changes.diffs(ORDERS))
            current.stale_since = current.stale_since or time.monotonic()
            self._follow_catalogue(current, changes.catalogue)
        if table.wants_folding(FOLD_AFTER_SECONDS):
            table.fold_some()
        if Notice.REBUILD in changes.notices or current.has_rested:
            return False
        if current.is_owed:
            lull = BULK_LULL_SECONDS if changes.is_bulk else QUIET_SECONDS
            return self._log.wait(changes.end, lull)
        self._report(changes.end)
        self._log.wait(changes.end, QUIET_SECONDS if table.state.changes else IDLE_SECONDS)
        return True

    def _follow_catalogue(self, current: Round, items: dict[str, Item]) -> None:
        """Stock and blocks only filter the rules, but noise changes what is mined."""
        if any(item.noise != (item_id in current.noise) for item_id, item in items.items()):
            current.has_other_noise = True
        if (hidden := _hidden_among(items)) != items.keys() & current.hidden:
            current.hidden = current.hidden.difference(items) | hidden
            current.status = replace(current.status, rules=self._publish(current))
            write_status(self._store, self._deadline(), current.status)

    def _mine(self) -> Round:
        started = time.monotonic()
        table = Table(self._store, ITEMSETS)
        snapshot = Snapshot.take(self._store, [ORDERS, CATALOGUE])
        mined, failure = self._within_budget(snapshot)
        larger = mined.itemsets.take(mined.itemsets.baskets.sizes > 2)
        keys = itemset_keys(larger.baskets)
        self._deadline()
        table.replace(snapshot.cursor, itemset_changes(keys, larger.counts), {})
        current = Round(
            mined.rules.sorted_by(),
            snapshot.item_ids,
            {item_id for item_id, item in snapshot.catalogue.items() if item.noise},
            _hidden_among(snapshot.catalogue),
            table,
            ItemsetCounter(larger.baskets),
            keys,
        )
        rules = self._publish(current)
        seconds = time.monotonic() - started
        suspects = likely_noise(snapshot.history, snapshot.catalogue)
        current.status = Mining(
            snapshot.cursor, time.time(), rules, mined.description, failure, seconds, suspects
        )
        write_status(self._store, self._deadline(), current.status)
        return current

    def _within_budget(self, snapshot: Snapshot) -> tuple[Mined, str]:
        """Mine with the given thresholds, or say why not and let the miner choose its own."""
        baskets, noise = snapshot.history.orders.baskets, np.flatnonzero(snapshot.noise)
        run = partial(mine, baskets, snapshot.item_ids, leave_out=noise)
        try:
            mined = run(Thresholds(**self._settings.pick(THRESHOLDS)))
            if max(len(mined.rules), len(mined.itemsets)) > MOST_KEPT:
                raise OverBudget(
                    f"the thresholds give over {MOST_KEPT:,} rules or itemsets; raise "
                    "--min-support or lower --max-length"
                )
        except OverBudget as error:
            return run(Thresholds()), str(error)
        return mined, ""

    def _publish(self, current: Round) -> int:
        """Store the rules that mention no hidden item, and say how many there are."""
        hidden = np.array([item_id in current.hidden for item_id in current.item_ids], bool)
        rules = current.rules.take(~current.rules.mention(hidden))
        by_item = first_by_item(rules, self._settings.list_length)
        everything = msgspec.json.encode(list(rules))
        deadline = self._deadline()
        write(self._store, current.table.add(current.table.state.cursor, {}, {}))  # still ours?
        lists = {self._store.keys.rules + item_id: rules for item_id, rules in by_item.items()}
        publish_family(self._store, deadline, RULES, lists)
        Blob(self._store, RULES).write(everything)
        return len(rules)


def _hidden_among(items: dict[str, Item]) -> set[str]:
    return {item_id for item_id, item in items.items() if item.hidden}
