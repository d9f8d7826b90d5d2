"""The ledger's head: the one value that every write to the ledger compares and sets."""

import msgspec
from msgspec import Struct

from store.redis_store import Store

# A cursor is the stream id of a log entry: the number of changes so far, then a random number.
# The random part tells apart histories that forked when Redis lost writes.
Cursor = str
START: Cursor = "0-0"


class Head(Struct, frozen=True):
    cursor: Cursor = START
    orders: int = 0  # that hold at least one item
    item_ids: int = 0
    item_ids_crc: int = 0
    history_changes: int = 0  # to orders, ratings and glances
    item_updates: int = 0
    forgets: int = 0  # erasures asked for
    erased: int = 0  # how many of them are carried out
    indexing: dict[str, int] = {}  # by book: writers index the records up to this time
    indexed: dict[str, int] = {}  # the index is complete up to this one
    nonce: int = 0

    @classmethod
    def decode(cls, stored: bytes | None) -> "Head":
        return msgspec.json.decode(stored, type=Head) if stored else Head()

    @classmethod
    def read(cls, store: Store) -> "Head":
        return cls.decode(store.redis.get(store.key("head")))


def changes_until(cursor: Cursor) -> int:
    return int(cursor.partition("-")[0])
