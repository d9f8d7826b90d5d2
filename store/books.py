"""How each book of the ledger is stored: a hash of records, and what is kept beside it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

from msgspec import msgpack

from cobuy.events import Item
from cobuy.keys import category_code
from cobuy.orders import ItemNumbers
from cobuy.records import Mark, Order
from store.atomic import Command, nonce, spread
from store.redis_store import Store
from store.state import Head

CRC_BYTES = 4


@dataclass(frozen=True)
class Book:
    name: str  # as in `cobuy.orders.Books`
    decoder: msgpack.Decoder[Any]
    expires: bool = False

    def key(self, store: Store) -> str:
        return store.keys.catalogue if self is CATALOGUE else store.key(self.name)

    def by_time(self, store: Store) -> str:
        return store.key(f"{self.name}:by-time")

    def commands(
        self, store: Store, records: dict[str, Any], encoded: list[bytes]
    ) -> Iterator[Command]:
        """Store the records, and delete those that are None."""
        gone = [key for key, record in records.items() if record is None]
        kept = (pair for pair in zip(records, encoded, strict=True) if pair[1])
        yield from spread("HSET", self.key(store), list(chain.from_iterable(kept)))
        yield from spread("HDEL", self.key(store), gone)

    def index_commands(
        self, store: Store, head: Head, before: dict[str, Any], changed: dict[str, Any]
    ) -> Iterator[Command]:
        """Keep the index by time in step with changed records. See `store.expiry`."""
        if (horizon := head.indexing.get(self.name)) is None:
            return
        within = {key: each for key, each in changed.items() if each and each.time <= horizon}
        times = ((record.time, key) for key, record in within.items())
        leaving = [key for key in changed if key in before and key not in within]
        yield from spread("ZADD", self.by_time(store), list(chain.from_iterable(times)))
        yield from spread("ZREM", self.by_time(store), leaving)


ORDERS = Book("orders", msgpack.Decoder(Order), expires=True)
RATINGS = Book("ratings", msgpack.Decoder(Mark), expires=True)
GLANCES = Book("glances", msgpack.Decoder(Mark), expires=True)
CATALOGUE = Book("catalogue", msgpack.Decoder(Item))
FORGOTTEN = Book("forgotten", msgpack.Decoder(int))

HISTORY = (ORDERS, RATINGS, GLANCES)
BOOKS = {book.name: book for book in (*HISTORY, CATALOGUE, FORGOTTEN)}


def shelf_commands(
    store: Store, numbers: ItemNumbers, before: dict[str, Item], after: dict[str, Item]
) -> list[Command]:
    """Keep what `Recommender` filters by in step with the catalogue."""
    keys = store.keys
    commands: list[Command] = []
    versions = set()
    for item_id, item in after.items():
        was, number = before.get(item_id) or Item(), numbers[item_id]
        if item.hidden != was.hidden:
            commands.append(("SETBIT", keys.hidden, number, int(item.hidden)))
            versions.add(keys.hidden_version)
        if item.best_category != was.best_category:
            crc = category_code(item.best_category).to_bytes(CRC_BYTES, "little")
            commands.append(("SETRANGE", keys.categories, number * CRC_BYTES, crc))
            versions.add(keys.categories_version)
    return commands + [("SET", version, nonce()) for version in versions]
