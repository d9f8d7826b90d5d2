"""One shard of counters: a hash of packed rows, a list of changes to them, and a cursor.

A batch of changes is a few appends, whatever rows it touches. Folding moves the changes into the
rows later, a few rows at a time and in key order. A row's value at any moment is its stored
bytes and the runs of the changes not yet folded into it.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, count

import msgspec
from msgspec import Struct, msgpack
from msgspec.structs import replace
from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from cobuy.batches import batched, by_weight
from cobuy.counting.rows import Packed, append, fold
from store.atomic import BYTES_PER_WRITE, Command, Guarded, nonce, spread, write
from store.jobs import SHARDS, Shard
from store.redis_store import Store
from store.state import START, Cursor

UNFINISHED: Cursor = "0-1"  # no log continues from it, so a replacement cut short is redone
ROWS_PER_READ = 256
CHANGES_PER_READ = 4
ROWS_PER_WRITE = 500
LEAST_BYTES_TO_FOLD = 8_000_000
QUIET_SECONDS = 1.0


class State(Struct, frozen=True):
    cursor: Cursor = START
    changes: int = 0
    folding: int = 0  # how many of the first changes are being folded
    folded_below: int = 0  # the rows that have them already
    row_bytes: int = 0
    rows_version: int = 0
    nonce: int = 0


class Table:
    """Remembers the unfolded changes. After any failed write, drop it and load a new one."""

    _folding: Packed
    _recent: Packed

    def __init__(self, store: Store, shard: Shard) -> None:
        self._store = store
        self.shard = shard
        stem = _guard_key(store, shard)
        self.guard_key, self.rows_key = stem, f"{stem}:rows"
        self.labels_key, self._changes_key = f"{stem}:labels", f"{stem}:changes"
        self._forget_changes()
        self.guard = store.redis.get(self.guard_key) or b""
        self.state = _state(self.guard)
        for indexes in batched(range(self.state.changes), CHANGES_PER_READ):
            stored = store.redis.lrange(self._changes_key, indexes[0], indexes[-1])
            for index, changes in zip(indexes, stored, strict=False):
                self._remember(_CHANGES.decode(changes), index < self.state.folding, len(changes))
        self._unfolded = sorted(key for key in self._folding if key >= self.state.folded_below)
        self._folding = {key: self._folding[key] for key in self._unfolded}

    @classmethod
    def read(
        cls, store: Store, shard: Shard, keys: Sequence[int] | None = None
    ) -> tuple[Cursor, Packed]:
        """Some rows or all, as they were at one cursor, while their owner goes on writing."""
        while True:
            table = cls(store, shard)
            rows: Packed = {}
            for some in batched(table.keys() if keys is None else keys, ROWS_PER_READ):
                stored = store.redis.hmget(table.rows_key, some)
                rows.update(zip(some, map(table.completed, some, stored), strict=True))
            if read_states(store, [shard])[0].rows_version == table.state.rows_version:
                return table.state.cursor, rows

    def keys(self) -> list[int]:
        stored = chain.from_iterable(self._store.scan_hash(self.rows_key, ROWS_PER_READ))
        return list({*map(int, stored), *self._folding, *self._recent})

    def completed(self, key: int, stored: bytes | None) -> bytes:
        """A row's value, given what the hash holds for it."""
        return b"".join((stored or b"", self._folding.get(key, b""), self._recent.get(key, b"")))

    def add(self, cursor: Cursor, changes: Packed, labels: dict[int, str]) -> list[Guarded]:
        """The writes that add the changes and move the cursor. Labels say whose each row is.

        Only the last makes them count, so the first drops what an attempt cut short has left.
        """
        key, counted = self._changes_key, self.state.changes
        pieces = [msgpack.encode(dict(portion)) for portion in _portions(changes.items())]
        writes: list[Guarded] = []
        commands: list[Command] = []
        if pieces:
            self._remember(changes, False, sum(map(len, pieces)))
            commands = [("LTRIM", key, 0, counted - 1) if counted else ("UNLINK", key)]
            for piece in pieces[:-1]:
                writes.append(self._write([*commands, ("RPUSH", key, piece)]))
                commands = []
            commands.append(("RPUSH", key, pieces[-1]))
        commands += spread("HSET", self.labels_key, _flat(labels.items()))
        return [*writes, self._write(commands, cursor=cursor, changes=counted + len(pieces))]

    def wants_folding(self, max_age: float) -> bool:
        """Folding waits until the changes outweigh the rows, so its cost stays proportional."""
        now = time.monotonic()
        return bool(self.state.changes) and (
            self.state.folding > 0
            or self._recent_bytes > max(self.state.row_bytes, LEAST_BYTES_TO_FOLD)
            or now > min(self._first_change + max_age, self._last_change + QUIET_SECONDS)
        )

    def fold_some(self) -> None:
        if not self.state.folding:
            self._folding, self._recent, self._recent_bytes = self._recent, {}, 0
            self._unfolded = sorted(self._folding)
            self.state = replace(self.state, folding=self.state.changes)
        keys, self._unfolded = self._unfolded[:ROWS_PER_READ], self._unfolded[ROWS_PER_READ:]
        stored = [row or b"" for row in self._store.redis.hmget(self.rows_key, keys)]
        rows = fold([row + self._folding.pop(key) for key, row in zip(keys, stored, strict=True)])
        growth = sum(map(len, rows)) - sum(map(len, stored))
        self.state = replace(self.state, row_bytes=self.state.row_bytes + growth)
        writes = []
        for portion in _portions(zip(keys, rows, strict=True)):
            commands, done = self._row_commands(portion), portion[-1][0]
            progress = {"folded_below": done + 1}
            if done == keys[-1] and not self._unfolded:
                commands.append(("LTRIM", self._changes_key, self.state.folding, -1))
                left = self.state.changes - self.state.folding
                progress = {"changes": left, "folding": 0, "folded_below": 0}
            writes.append(self._write(commands, rows_version=nonce(), **progress))
        write(self._store, writes)

    def replace(self, cursor: Cursor, rows: Packed, labels: dict[int, str]) -> None:
        """Start again with these rows. Old labels stay, so that their lists get removed."""
        self._forget_changes()
        self.state = State(UNFINISHED, row_bytes=sum(map(len, rows.values())), rows_version=nonce())
        clear = [("UNLINK", self.rows_key), ("UNLINK", self._changes_key)]
        write(self._store, [self._write(clear)])
        for portion in _portions(rows.items()):
            write(self._store, [self._write(self._row_commands(portion))])
        for some in batched(list(labels.items()), ROWS_PER_WRITE):
            write(self._store, self.add(UNFINISHED, {}, dict(some)))
        write(self._store, [self._write([], cursor=cursor)])

    def unlabel(self, keys: Sequence[int]) -> Guarded:
        return self._write(list(spread("HDEL", self.labels_key, keys)))

    def _write(self, commands: list[Command], **changes: object) -> Guarded:
        before = self.guard
        self.state = replace(self.state, nonce=nonce(), **changes)
        self.guard = msgspec.json.encode(self.state)
        return Guarded(self.guard_key, before, self.guard, commands)

    def _row_commands(self, rows: Sequence[tuple[int, bytes]]) -> list[Command]:
        return [
            *spread("HSET", self.rows_key, _flat(pair for pair in rows if pair[1])),
            *spread("HDEL", self.rows_key, [key for key, row in rows if not row]),
        ]

    def _remember(self, changes: Packed, is_folding: bool, size: int) -> None:
        self._last_change = time.monotonic()
        if not self._recent:
            self._first_change = self._last_change
        append(self._folding if is_folding else self._recent, changes)
        self._recent_bytes += 0 if is_folding else size

    def _forget_changes(self) -> None:
        self._folding, self._recent = {}, {}
        self._recent_bytes = 0
        self._first_change = self._last_change = 0.0


def read_states(store: Store, shards: Iterable[Shard]) -> list[State]:
    return list(map(_state, store.get_many([_guard_key(store, shard) for shard in shards])))


def _state(guard: bytes | None) -> State:
    return msgspec.json.decode(guard, type=State) if guard else State()


def _guard_key(store: Store, shard: Shard) -> str:
    return f"{store.keys.prefix}:_{{{_hash_tag(shard)}}}:{shard.view}"


def _flat(pairs: Iterable[tuple[int, object]]) -> list[object]:
    return list(chain.from_iterable(pairs))


def _portions(rows: Iterable[tuple[int, bytes]]) -> Iterator[Sequence[tuple[int, bytes]]]:
    return by_weight(rows, lambda row: len(row[1]), BYTES_PER_WRITE, ROWS_PER_WRITE)


@cache
def _hash_tag(shard: Shard) -> str:
    """A tag whose slot lies in the shard's own share of a cluster, so shards spread evenly."""
    shards = SHARDS.get(shard.view, 1)
    tags = (f"{shard}.{attempt}" for attempt in count())
    slots_per_shard = REDIS_CLUSTER_HASH_SLOTS // shards
    return next(tag for tag in tags if key_slot(tag.encode()) // slots_per_shard == shard.number)


_CHANGES = msgpack.Decoder(Packed)
