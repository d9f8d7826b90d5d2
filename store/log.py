"""The log of the ledger's changes, which everything else follows with a cursor.

Each entry names the one before it. A follower whose cursor does not lead on to the head has
fallen behind a trim or is ahead of a ledger that lost writes; either way it gets `Lost`.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from msgspec import Struct, msgpack
from redis.exceptions import OutOfMemoryError

from cobuy.baskets import Feedback, Orders
from cobuy.events import Item
from cobuy.records import feedback_of, orders_of
from store.atomic import nonce
from store.books import CATALOGUE, GLANCES, ORDERS, RATINGS, Book
from store.errors import Lost
from store.redis_store import Store
from store.state import Cursor, Head, changes_until

ENTRIES_PER_READ = 16
BATCH_BYTES = 3_000_000
BATCH_PAIRS = 30_000_000
BULK_ENTRY_BYTES = 20_000
HOLD_SECONDS = 600


class Notice(StrEnum):
    """News for the followers that changes no record."""

    MODEL = "model"
    REBUILD = "rebuild"


class Diff(Struct, array_like=True):
    """Records of one book before and after a write; no bytes stand for no record."""

    keys: list[str]
    before: list[bytes]
    after: list[bytes]


class Entry(Struct):
    previous: Cursor
    time: float
    item_ids: int  # how many there are after it
    diffs: dict[str, Diff]
    notice: Notice | None = None
    pairs: int = 0  # in its orders, which is what counting them costs


@dataclass
class Changes:
    """The entries between two cursors, as the counters take them."""

    start: Cursor
    end: Cursor
    entries: list[Entry] = field(default_factory=list)
    size: int = 0  # in bytes
    pairs: int = 0

    @property
    def is_full(self) -> bool:
        return self.size >= BATCH_BYTES or self.pairs >= BATCH_PAIRS

    @property
    def is_bulk(self) -> bool:
        """A writer that sends entries this large has more to send."""
        return self.size > BULK_ENTRY_BYTES * len(self.entries)

    def __len__(self) -> int:
        return changes_until(self.end) - changes_until(self.start)

    @cached_property
    def orders(self) -> Orders:
        return orders_of(self._records("after", ORDERS), self._records("before", ORDERS))

    @cached_property
    def feedback(self) -> Feedback:
        books = (RATINGS, GLANCES)
        return feedback_of(self._records("after", *books), self._records("before", *books))

    @cached_property
    def catalogue(self) -> dict[str, Item]:
        keys = [key for diff in self.diffs(CATALOGUE) for key in diff.keys]
        return dict(zip(keys, self._records("after", CATALOGUE), strict=True))

    @property
    def notices(self) -> set[Notice]:
        return {entry.notice for entry in self.entries if entry.notice}

    def diffs(self, book: Book) -> Iterator[Diff]:
        return (entry.diffs[book.name] for entry in self.entries if book.name in entry.diffs)

    def _records(self, side: str, *books: Book) -> list[Any]:
        return [
            book.decoder.decode(record)
            for book in books
            for diff in self.diffs(book)
            for record in getattr(diff, side)
            if record
        ]


class Log:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.key = store.key("log")

    def read(self, start: Cursor, until: Cursor | None = None) -> Changes:
        """The next batch after `start`, which is empty at the head. Raises `Lost`."""
        changes = Changes(start, start)
        self.extend(changes, until)
        return changes

    def extend(self, changes: Changes, until: Cursor | None = None) -> None:
        """Add what has come since to a batch that is not decoded yet, until it is full."""
        while not changes.is_full and changes.end != until:
            pipeline = self._store.pipeline()
            pipeline.get(self._store.key("head"))
            pipeline.xrange(self.key, f"({changes.end}", until or "+", ENTRIES_PER_READ)
            head, found = pipeline.execute()
            if not found and (until or Head.decode(head).cursor != changes.end):
                raise Lost
            for cursor, fields in found:
                entry = _ENTRY.decode(fields[b"entry"])
                if entry.previous != changes.end:
                    raise Lost
                changes.entries.append(entry)
                changes.end = cursor.decode()
                changes.size += len(fields[b"entry"])
                changes.pairs += entry.pairs
                if changes.is_full:
                    return
            if len(found) < ENTRIES_PER_READ:
                return

    def continues_from(self, cursor: Cursor) -> bool:
        pipeline = self._store.pipeline().get(self._store.key("head"))
        head, found = pipeline.xrange(self.key, f"({cursor}", "+", 1).execute()
        if not found:
            return Head.decode(head).cursor == cursor
        return _ENTRY.decode(found[0][1][b"entry"]).previous == cursor

    def is_trimmed_through(self, cursor: Cursor) -> bool:
        return not self._store.redis.xrange(self.key, max=cursor, count=1)

    def between(self, start: Cursor, end: Cursor) -> Iterator[Changes]:
        while start != end:
            changes = self.read(start, end)
            yield changes
            start = changes.end

    def wait(self, cursor: Cursor, seconds: float) -> bool:
        """Block until there is an entry after the cursor, or the time is up."""
        return bool(self._store.redis.xread({self.key: cursor}, 1, int(seconds * 1000)))

    @contextmanager
    def held(self) -> Iterator[Cursor]:
        """Keep the log from the present head on, while something slow reads the ledger."""
        cursor = Head.read(self._store).cursor
        holds, hold = self._store.key("log:holds"), f"{cursor} {nonce()}"
        with suppress(OutOfMemoryError):  # a full Redis takes no new entries to trim either
            self._store.redis.zadd(holds, {hold: time.time() + HOLD_SECONDS})
        try:
            yield cursor
        finally:
            self._store.redis.zrem(holds, hold)

    def trim(self, through: Cursor) -> None:
        holds = self._store.key("log:holds")
        self._store.redis.zremrangebyscore(holds, 0, time.time())
        held = [hold.decode() for hold in self._store.redis.zrange(holds, 0, -1)]
        first_kept = min(map(changes_until, [through, *held])) + 1
        self._store.redis.xtrim(self.key, minid=first_kept, approximate=False)


_ENTRY = msgpack.Decoder(Entry)
