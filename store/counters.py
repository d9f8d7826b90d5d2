"""The shards of counters that one worker holds."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from cobuy.counting.rows import Packed
from store.atomic import write
from store.errors import Conflict
from store.expiry import excess_records
from store.jobs import COUNTING, SHARDS, Shard
from store.log import Changes
from store.redis_store import Store
from store.snapshot import Snapshot
from store.state import Cursor, Head, changes_until
from store.table import Table, read_states
from store.views import by_shard, changes_of, labels_of, recount

MOST_UNCOUNTED = 200_000
# Profiles fold soon, because until then an erased customer's changes are still stored.
FOLD_AFTER_SECONDS = {"pairs": 60.0, "profiles": 3.0, "segments": 60.0, "totals": 60.0}


def least_counted(store: Store, shards: Iterable[Shard]) -> Cursor:
    """The cursor of the shard that is furthest behind."""
    return min((state.cursor for state in read_states(store, shards)), key=changes_until)


def uncounted(store: Store) -> int:
    """About how many changes wait in the log for the slowest shard."""
    counted = least_counted(store, COUNTING.values())
    return changes_until(Head.read(store).cursor) - changes_until(counted)


def is_far_behind(store: Store) -> bool:
    """Whether writers should wait, so that the log stays short and the ledger near its limit."""
    return uncounted(store) + excess_records(store) > MOST_UNCOUNTED


class Counters:
    """After any error, drop this and load a new one: its memory may be ahead of Redis."""

    def __init__(self, store: Store, shards: Iterable[Shard]) -> None:
        self._store = store
        self._views: dict[str, dict[int, Table]] = defaultdict(dict)
        self.tables = [Table(store, shard) for shard in shards]
        for table in self.tables:
            self._views[table.shard.view][table.shard.number] = table

    def shards(self, view: str) -> Collection[int]:
        return self._views[view].keys()

    def holds(self, view: str, key: int) -> bool:
        return key % SHARDS[view] in self._views[view]

    def add(self, changes: Changes) -> dict[str, Packed]:
        """Add a batch to the shards that stand at its start. Returns what it did to each view."""
        added: dict[str, Packed] = {}
        writes = []
        for view, tables in self._at(changes.start):
            added[view] = changes_of(view, changes.orders, changes.feedback, tables)
            rows = by_shard(view, added[view], tables)
            labels = by_shard(view, labels_of(view, changes.orders, changes.feedback), tables)
            for number, table in tables.items():
                writes += table.add(changes.end, rows[number], labels[number])
        write(self._store, writes)
        return added

    def rebuild(self, cursor: Cursor, snapshot: Snapshot) -> None:
        """Count the shards that stand at the cursor anew."""
        history = snapshot.history
        for view, tables in self._at(cursor):
            labels = by_shard(view, labels_of(view, history.orders, history.feedback), tables)
            for number, rows in recount(history, view, tables).items():
                tables[number].replace(snapshot.cursor, rows, labels[number])

    def read(self, view: str, keys: Sequence[int]) -> list[bytes]:
        """The rows, whole."""
        found = self._fetch(view, keys, "rows_key")
        return [table.completed(key, stored) for key, table, stored in found]

    def labels(self, view: str, keys: Sequence[int]) -> list[str]:
        return [(label or b"").decode() for _, _, label in self._fetch(view, keys, "labels_key")]

    def labelled(self, view: str) -> Iterator[int]:
        for table in self._views[view].values():
            for page in self._store.scan_hash(table.labels_key):
                yield from map(int, page)

    def unlabel(self, view: str, keys: Sequence[int]) -> None:
        write(self._store, [table.unlabel(some) for table, some in self._split(view, keys)])

    def fold_some(self) -> bool:
        """Do one short step of folding, if any is due."""
        for table in self.tables:
            if table.wants_folding(FOLD_AFTER_SECONDS[table.shard.view]):
                table.fold_some()
                return True
        return False

    def check(self) -> None:
        """Raise `Conflict` if Redis no longer holds what was last written, as after a failover."""
        guards = self._store.get_many([table.guard_key for table in self.tables])
        if [guard or b"" for guard in guards] != [table.guard for table in self.tables]:
            raise Conflict

    def _at(self, cursor: Cursor) -> Iterator[tuple[str, dict[int, Table]]]:
        for view, tables in self._views.items():
            if there := {n: table for n, table in tables.items() if table.state.cursor == cursor}:
                yield view, there

    def _split(self, view: str, keys: Sequence[int]) -> list[tuple[Table, list[int]]]:
        tables = self._views[view]
        split = by_shard(view, dict.fromkeys(keys), tables)
        return [(tables[number], list(some)) for number, some in split.items() if some]

    def _fetch(
        self, view: str, keys: Sequence[int], hash_name: str
    ) -> Iterator[tuple[int, Table, bytes | None]]:
        split = self._split(view, keys)
        pipeline = self._store.pipeline()
        for table, some in split:
            pipeline.hmget(getattr(table, hash_name), some).get(table.guard_key)
        replies = iter(pipeline.execute())
        found: dict[int, tuple[int, Table, bytes | None]] = {}
        for (table, some), values, guard in zip(split, replies, replies, strict=True):
            if (guard or b"") != table.guard:  # a new owner may have folded since
                raise Conflict
            found |= {key: (key, table, value) for key, value in zip(some, values, strict=True)}
        return map(found.__getitem__, keys)
