"""Taking records out of the ledger: expiry and erasure. Counters follow as for any change."""

from collections.abc import Sequence
from functools import cache, partial

from msgspec.structs import replace

from cobuy.baskets import DAY
from cobuy.batches import batched
from cobuy.orders import forgotten_key
from store.books import FORGOTTEN, HISTORY, Book
from store.draft import Draft
from store.ledger import RECORDS_PER_WRITE, Ledger
from store.redis_store import Store
from store.state import Head

# The window ends at the newest record but a few, so that stray dates can't move it.
STRAY_SHARE = 0.01
MOST_STRAYS = 100


def expire(ledger: Ledger, limit: int, window_days: int | None) -> int:
    """Remove up to `RECORDS_PER_WRITE` old records from each book. Returns the most from any."""

    def remove(book: Book, draft: Draft) -> int:
        keys = _expired(ledger.store, book, limit, window_days)
        draft.load({book.name: keys})
        getattr(draft.books, book.name).clear()
        return len(keys)

    due = [book for book in HISTORY if _expired(ledger.store, book, limit, window_days)]
    return max((ledger.edit(partial(remove, book)) for book in due), default=0)


def erase(ledger: Ledger) -> bool:
    """Unlink the records of customers who were forgotten. Says if any erasure was due.

    Erasures are rare, so this reads through the ledger rather than keep an index by customer.
    """
    store = ledger.store
    head = Head.read(store)
    if head.erased == head.forgets:
        return False
    forgotten = {
        key.decode(): FORGOTTEN.decoder.decode(until)
        for page in store.scan_hash(FORGOTTEN.key(store))
        for key, until in page.items()
    }

    @cache
    def forgotten_until(customer: str) -> int:
        return int(forgotten.get(forgotten_key(customer), -1))

    for book in HISTORY:
        linked = [
            key.decode()
            for page in store.scan_hash(book.key(store))
            for key, record in zip(page, map(book.decoder.decode, page.values()), strict=True)
            if record.time <= forgotten_until(record.customer)
        ]
        for keys in batched(linked, RECORDS_PER_WRITE):
            ledger.edit(partial(_unlink, book, keys))
    ledger.edit(partial(_mark_erased, head.forgets))
    return True


def count_records(store: Store, book: Book) -> int:
    """How many count towards the limit, which fully refunded orders do too."""
    return int(store.redis.zcard(book.by_time(store)))


def _expired(store: Store, book: Book, limit: int, window_days: int | None) -> list[str]:
    by_time, count = book.by_time(store), count_records(store, book)
    excess = count - limit
    if window_days and count > 1:
        strays = min(max(int(count * STRAY_SHARE), 1), MOST_STRAYS)
        for _, end in store.redis.zrevrange(by_time, strays, strays, withscores=True):
            excess = max(excess, store.redis.zcount(by_time, 0, f"({end - window_days * DAY}"))
    if excess <= 0:
        return []
    oldest = store.redis.zrange(by_time, 0, min(excess, RECORDS_PER_WRITE) - 1)
    return [key.decode() for key in oldest]


def _unlink(book: Book, keys: Sequence[str], draft: Draft) -> None:
    draft.load({book.name: keys})
    records = getattr(draft.books, book.name)
    records |= {key: draft.books.scrubbed(record) for key, record in records.items()}


def _mark_erased(forgets: int, draft: Draft) -> None:
    draft.head = replace(draft.head, erased=min(forgets, draft.head.forgets))
