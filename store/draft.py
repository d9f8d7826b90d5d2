"""One write to the ledger: read some records, change them, and store all of it or nothing."""

import time
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import msgspec
from msgspec import msgpack
from msgspec.structs import replace

from cobuy.orders import Books, forgotten_key
from cobuy.records import NUMBER_BYTES, Order
from store.atomic import Command, Guarded, nonce, write
from store.books import BOOKS, CATALOGUE, FORGOTTEN, HISTORY, ORDERS, Book, shelf_commands
from store.item_ids import ItemIds
from store.log import Diff, Entry, Log, Notice
from store.redis_store import FORMAT, Store
from store.state import Head, changes_until

_encode = msgpack.Encoder().encode


class Draft:
    """Change `books`, `head`, `notice` and `commands`, then `commit`."""

    def __init__(self, store: Store, item_ids: ItemIds, guard: bytes) -> None:
        self._store = store
        self._item_ids = item_ids
        self._guard = guard
        self._stored: dict[str, dict[str, Any]] = {name: {} for name in BOOKS}
        self._read: dict[str, dict[str, Any]] = {name: {} for name in BOOKS}
        self.head = self._first_head = Head.decode(self._guard)
        self.books = Books(item_ids.sync(self.head))
        self._pairs = 0
        self.notice: Notice | None = None
        self.commands: list[Command] = []

    def load(self, wanted: Mapping[str, Collection[str]], customers: Iterable[str] = ()) -> None:
        """Read records by book and key, and whether their customers or these were forgotten."""
        for name, keys in wanted.items():
            self._load(BOOKS[name], keys)
        if self.head.forgets:
            linked = (each.customer for book in HISTORY for each in self._read[book.name].values())
            self._load(FORGOTTEN, set(map(forgotten_key, {*customers, *linked})))

    def records(self, book: Book) -> dict[str, Any]:
        """Those of one book that are loaded or new, by key."""
        records: dict[str, Any] = getattr(self.books, book.name)
        return records

    def commit(self, along_with: Command) -> bool:
        """Says whether it wrote. Raises `Conflict` if another write came between."""
        diffs = {name: diff for name, book in BOOKS.items() if (diff := self._stage(book)).keys}
        id_commands, crc = self._item_ids.additions()
        commands = [*self.commands, *id_commands]
        head = replace(self.head, item_ids=len(self.books.numbers), item_ids_crc=crc)
        if diffs or self.notice:
            count = sum(len(diff.keys) for diff in diffs.values()) or 1
            entry = Entry(head.cursor, time.time(), head.item_ids, diffs, self.notice, self._pairs)
            head = replace(head, cursor=f"{changes_until(head.cursor) + count}-{nonce()}")
            commands.append(("XADD", Log(self._store).key, head.cursor, "entry", _encode(entry)))
        if not commands and head == self._first_head:
            return False
        commands.append(along_with)
        if not self._guard:
            commands.append(("SET", self._store.key("format"), FORMAT))
        after = msgspec.json.encode(replace(head, nonce=nonce()))
        write(self._store, [Guarded(self._store.key("head"), self._guard, after, commands)])
        self._item_ids.confirm(head)
        return True

    def _load(self, book: Book, keys: Collection[str]) -> None:
        if not keys:
            return
        found = self._store.redis.hmget(book.key(self._store), list(keys))
        stored = {key: record for key, record in zip(keys, found, strict=True) if record}
        records = {key: book.decoder.decode(record) for key, record in stored.items()}
        self._stored[book.name] |= stored
        self._read[book.name] |= records
        self.records(book).update(records)

    def _stage(self, book: Book) -> Diff:
        """Add the commands that store the book's changes, and describe them for the log."""
        before, now = self._read[book.name], self.records(book)
        changed = {key: record for key, record in now.items() if record != before.get(key)}
        changed |= dict.fromkeys(before.keys() - now.keys())
        encoded = [b"" if record is None else _encode(record) for record in changed.values()]
        self.commands += book.commands(self._store, changed, encoded)
        self.commands += book.index_commands(self._store, self.head, before, changed)
        if book is CATALOGUE:
            self.commands += shelf_commands(self._store, self.books.numbers, before, changed)
        self._count(book, before, changed)
        stored = self._stored[book.name]
        return Diff(list(changed), [stored.get(key, b"") for key in changed], encoded)

    def _count(self, book: Book, before: dict[str, Any], changed: dict[str, Any]) -> None:
        """Bring the head's counts up to date."""
        head = self.head
        if book.expires:
            head = replace(head, history_changes=head.history_changes + len(changed))
        if book is ORDERS:
            added, removed = _sizes(changed.values()), _sizes(map(before.get, changed))
            self._pairs = sum(size * size for size in added + removed)
            head = replace(head, orders=head.orders + len(added) - len(removed))
        elif book is CATALOGUE:
            head = replace(head, item_updates=head.item_updates + len(changed))
        elif book is FORGOTTEN:
            head = replace(head, forgets=head.forgets + len(changed))
        self.head = head


def _sizes(orders: Iterable[Order | None]) -> list[int]:
    """Of those that hold any item."""
    return [len(basket) // NUMBER_BYTES for order in orders if order and (basket := order.basket())]
