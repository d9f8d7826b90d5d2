"""For each view, how its rows become published keys."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from cobuy.arrays import Bools, Int64s, grown
from cobuy.batches import by_weight
from cobuy.counting.pairs import pair_rows
from cobuy.counting.profiles import profiles
from cobuy.counting.rows import Packed
from cobuy.counting.totals import Totals
from cobuy.ranking.neighbours import ItemLists, item_lists
from cobuy.ranking.publisher import Publisher
from cobuy.ranking.shop import Publications
from daemon import metrics
from daemon.refresh.backlog import Backlog, Budget, Stamp
from daemon.refresh.mirror import Mirror, News
from daemon.refresh.threads import work_through
from daemon.refresh.voters import VoterCards
from store.counters import Counters
from store.jobs import COUNTING, SHARDS, TOLERANCE, read_progress
from store.log import Changes
from store.publishing import publish, publish_family
from store.redis_store import Store
from store.state import Cursor, changes_until

# Costs are in bytes of counters read. One part takes one thread some tens of milliseconds.
PART = 1_500_000
USUAL = Budget(urgent=8 * PART, queued=8 * PART, swept=PART)
STREAMING = Budget(urgent=2 * PART, queued=40_000, swept=20_000)  # the next order must not wait
ITEM_COST, CUSTOMER_COST, SEGMENT_COST = 1_000, 10_000, 20_000
COST_PER_SALE, COST_PER_ITEM = 40, 20  # of an item's row, and of a segment's
ROW_FILLING_SALES = 5_000  # beyond these, an item meets few new others
URGENT_SHARE = 0.1  # of its orders: an item that gained or lost so many goes first
LONGEST_REST_SECONDS = 2.0
MANY_ITEMS = 2_000  # catalogue changes beyond this are left to a sweep


class Refresher(ABC):
    view: str
    tolerance = TOLERANCE  # see `Backlog`
    rest = 0  # after a batch, wait this many times as long as it took

    def __init__(
        self, store: Store, counters: Counters, mirror: Mirror, voters: VoterCards, since: Cursor
    ) -> None:
        self.backlog = Backlog(self.tolerance, since)
        self._store = store
        self._counters = counters
        self._mirror = mirror
        self._voters = voters
        self._not_before = 0.0

    def note(self, rows: Packed, changes: Changes, stamp: Stamp) -> None:
        """Queue the rows that a batch added to."""
        self.backlog.add(rows, stamp, urgent=True)

    def note_news(self, news: News, stamp: Stamp) -> None:
        if news.everything:
            self.backlog.owe_sweep(stamp, at_once=True)

    def refresh(self, deadline: int, is_quiet: bool, is_streaming: bool) -> bool:
        """Publish one batch, and say whether there was any."""
        started = time.time()
        if started < self._not_before:
            return False
        if self.backlog.wants_sweep(self._mirror.totals.orders, is_quiet):
            self.backlog.start_sweep(self.all_rows(), self._inputs_at())
        rows, since = self.backlog.take(self.cost, STREAMING if is_streaming else USUAL)
        if rows:
            self._publish(rows, Publisher(self._store.keys, self._mirror.shop), deadline)
            now = time.time()
            self._not_before = now + min(self.rest * (now - started), LONGEST_REST_SECONDS)
            if since:
                metrics.FRESHNESS.observe(now - since)
        return bool(rows)

    def _inputs_at(self) -> Cursor | None:
        """See `Backlog.start_sweep`."""
        return None

    @abstractmethod
    def cost(self, row: int) -> int: ...

    @abstractmethod
    def all_rows(self) -> Iterator[int]: ...

    @abstractmethod
    def _publish(self, rows: list[int], publisher: Publisher, deadline: int) -> None: ...


class ItemRefresher(Refresher):
    """`together`, `similar` and the item cards."""

    view = "pairs"
    _moved: Int64s = np.zeros(0, np.int64)  # by item: orders gained or lost since its refresh

    def note(self, rows: Packed, changes: Changes, stamp: Stamp) -> None:
        items, lines = np.unique(changes.orders.baskets.items, return_counts=True)
        counts, owned = self._mirror.shop.sales.counts, self._owned(items)
        self._moved = grown(self._moved, len(counts))
        self._moved[items] += lines
        urgent = self._moved[items] >= URGENT_SHARE * counts[items]
        self.backlog.add(items[owned & urgent].tolist(), stamp, urgent=True)
        self.backlog.add(items[owned & ~urgent].tolist(), stamp)

    def note_news(self, news: News, stamp: Stamp) -> None:
        super().note_news(news, stamp)
        if len(news.items) > MANY_ITEMS:
            self.backlog.owe_sweep(stamp, at_once=True)
        else:
            self.backlog.add(filter(partial(self._counters.holds, self.view), news.items), stamp)

    def all_rows(self) -> Iterator[int]:
        """Best sellers first, as the others may borrow from their cards."""
        items = np.argsort(-self._mirror.shop.sales.counts, kind="stable")
        yield from items[self._owned(items)].tolist()

    def cost(self, row: int) -> int:
        sales = self._mirror.shop.sales.counts.item(row)
        return ITEM_COST + COST_PER_SALE * min(sales, ROW_FILLING_SALES)

    def _owned(self, items: NDArray[np.integer]) -> Bools:
        return np.isin(items % SHARDS[self.view], list(self._counters.shards(self.view)))

    def _publish(self, rows: list[int], publisher: Publisher, deadline: int) -> None:
        shop, clock = self._mirror.shop, self._mirror.totals.clock
        items = np.array(rows)
        self._moved[items[items < len(self._moved)]] = 0

        def rank(some: Sequence[int]) -> ItemLists:
            stored = self._counters.read(self.view, some)
            pairs = pair_rows(np.array(some, np.int32), stored, clock, len(shop.hidden))
            return item_lists(shop, pairs)

        def write(lists: ItemLists) -> None:
            publications = publisher.items(lists, self._store.get_many)
            self._voters.forget(publications)
            publish(self._store, deadline, publications)

        is_sold = shop.sales.counts[items] > 0  # unsold items borrow from the others' cards
        groups = items[is_sold].tolist(), items[~is_sold].tolist()
        parts = [part for group in groups for part in by_weight(group, self.cost, PART)]
        work_through(parts, rank, write)


class LabelledRefresher(Refresher):
    """For a view whose rows are keyed by the digests of ids."""

    def all_rows(self) -> Iterator[int]:
        return self._counters.labelled(self.view)

    def _publish(self, rows: list[int], publisher: Publisher, deadline: int) -> None:
        labels = zip(rows, self._counters.labels(self.view, rows), strict=True)
        names = {row: name for row, name in labels if name}
        for some in by_weight(names, self.cost, PART):  # on one thread, as most needs the GIL
            stored = self._counters.read(self.view, some)
            lists, is_empty = self._lists([names[row] for row in some], stored, publisher)
            publish(self._store, deadline, lists)
            self._counters.unlabel(self.view, list(compress(some, is_empty)))

    @abstractmethod
    def _lists(
        self, names: list[str], stored: list[bytes], publisher: Publisher
    ) -> tuple[Publications, list[bool]]:
        """The keys to publish, and for each row whether nothing is left in it."""


class CustomerRefresher(LabelledRefresher):
    view = "profiles"
    tolerance = 0.1

    def cost(self, row: int) -> int:
        return CUSTOMER_COST

    def _inputs_at(self) -> Cursor | None:
        """Customers' lists are made from item cards, which any daemon may be publishing."""
        items = (job for job, shard in COUNTING.items() if shard.view == ItemRefresher.view)
        lagging = [at for at in read_progress(self._store, items) if at != self._mirror.cursor]
        return min(lagging, key=changes_until, default=None)

    def _lists(
        self, names: list[str], stored: list[bytes], publisher: Publisher
    ) -> tuple[Publications, list[bool]]:
        lines = profiles(stored, self._mirror.totals.clock)
        is_empty = np.diff(lines.offsets) == 0
        return publisher.customers(names, lines, self._voters.read), is_empty.tolist()


class SegmentRefresher(LabelledRefresher):
    view = "segments"
    rest = 10

    def cost(self, row: int) -> int:
        return SEGMENT_COST + COST_PER_ITEM * len(self._mirror.numbers)

    def _lists(
        self, names: list[str], stored: list[bytes], publisher: Publisher
    ) -> tuple[Publications, list[bool]]:
        lists: Publications = {}
        is_empty = []
        for name, row in zip(names, stored, strict=True):
            totals = Totals(self._mirror.totals.clock)
            totals.add_rows([row])
            lists |= publisher.segment(name, totals.sales(len(self._mirror.numbers)))
            is_empty.append(not totals.orders)
        return lists, is_empty


class ChartRefresher(Refresher):
    """`popular` and `trending`: the shop's after every change, the categories' in sweeps."""

    view = "totals"
    tolerance = 0.001
    rest = 10
    SHOP, CATEGORIES = range(2)

    def note(self, rows: Packed, changes: Changes, stamp: Stamp) -> None:
        self.backlog.add([self.SHOP], stamp)

    def note_news(self, news: News, stamp: Stamp) -> None:
        if news.everything or news.categories:
            self.backlog.owe_sweep(stamp, at_once=True)

    def all_rows(self) -> Iterator[int]:
        return iter([self.CATEGORIES])

    def cost(self, row: int) -> int:
        return 1

    def _publish(self, rows: list[int], publisher: Publisher, deadline: int) -> None:
        mirror = self._mirror
        if self.CATEGORIES in rows:
            lists = publisher.shop(mirror.epoch, mirror.categories())
            publish_family(self._store, deadline, "charts", lists)
        else:
            publish(self._store, deadline, publisher.shop(mirror.epoch))


REFRESHERS = (ItemRefresher, CustomerRefresher, SegmentRefresher, ChartRefresher)
