"""Taking the oldest records out of the ledger. Counters follow as for any change.

An index by time costs as much memory as the records, so it holds only those that expire next: none
until the book is full, and then those up to a horizon, which moves on when they are used up.
"""

from functools import partial

from msgspec.structs import replace

from cobuy.baskets import DAY
from store.books import HISTORY, Book
from store.draft import Draft
from store.ledger import RECORDS_PER_WRITE, Ledger
from store.redis_store import SCAN_PAGE, Store
from store.revision import Revision
from store.state import Head

INDEXED_SHARE = 0.2  # moving the horizon reads the whole book, so it moves this far at once
END_OF_TIME = 2**53
EXCESS_SECONDS = 30  # writers stop waiting if expiry removes nothing for this long

# The window ends at the newest record but a few, so that stray dates can't move it.
STRAY_SHARE = 0.01
MOST_STRAYS = 100


def expire(ledger: Ledger, limit: int, window_days: int | None) -> int:
    """Remove up to `RECORDS_PER_WRITE` old records from each book. Returns the most from any.

    Now and then this takes seconds, to extend the index first.
    """
    store = ledger.store

    def remove(book: Book, draft: Draft) -> int:
        keys = _expired(store, book, limit, window_days)
        draft.load({book.name: keys})
        draft.records(book).clear()
        return len(keys)

    counts = {book: count_records(store, book) for book in HISTORY}
    books = [book for book in HISTORY if counts[book] > limit or (counts[book] and window_days)]
    for book in books:
        while (horizon := _horizon_needed(store, book, limit, window_days)) is not None:
            _index_until(ledger, book, horizon)
    due = [book for book in books if _expired(store, book, limit, window_days)]
    removed = max((ledger.edit(partial(remove, book)) for book in due), default=0)
    if removed:
        left = max(max(counts.values()) - limit - removed, 0)
        store.redis.set(store.key("excess"), left, ex=EXCESS_SECONDS)
    return removed


def excess_records(store: Store) -> int:
    """About how many are over the limit, while `expire` is at work on them."""
    return int(store.redis.get(store.key("excess")) or 0)


def count_records(store: Store, book: Book) -> int:
    """How many count towards the limit, which fully refunded orders do too."""
    return int(store.redis.hlen(book.key(store)))


def _expired(store: Store, book: Book, limit: int, window_days: int | None) -> list[str]:
    by_time, count = book.by_time(store), count_records(store, book)
    excess, horizon = count - limit, _horizon(store, book)
    if window_days and count > 1 and horizon == END_OF_TIME:
        strays = min(max(int(count * STRAY_SHARE), 1), MOST_STRAYS)
        for _, end in store.redis.zrevrange(by_time, strays, strays, withscores=True):
            excess = max(excess, store.redis.zcount(by_time, 0, f"({end - window_days * DAY}"))
    if excess <= 0:
        return []
    oldest = store.redis.zrangebyscore(by_time, 0, horizon, 0, min(excess, RECORDS_PER_WRITE))
    return [key.decode() for key in oldest]


def _horizon(store: Store, book: Book) -> int:
    return Head.read(store).indexed.get(book.name, -1)


def _horizon_needed(store: Store, book: Book, limit: int, window_days: int | None) -> int | None:
    """Where to move the horizon, if the index does not hold the records that expire next."""
    if window_days:  # its end is found through the index too
        return END_OF_TIME if _horizon(store, book) < END_OF_TIME else None
    count = count_records(store, book)
    wanted = min(count - limit, RECORDS_PER_WRITE)
    if wanted <= 0 or wanted <= store.redis.zcount(book.by_time(store), 0, _horizon(store, book)):
        return None
    times = _sample_times(store, book)
    share = max(INDEXED_SHARE, 2 * wanted / count)  # twice, as the sample is not exact
    return max(times[: int(share * len(times)) + 1], default=None)


def _sample_times(store: Store, book: Book) -> list[int]:
    """The times of some random records, oldest first."""
    keys_and_records = store.redis.hrandfield(book.key(store), SCAN_PAGE, withvalues=True)
    return sorted(book.decoder.decode(record).time for record in keys_and_records[1::2])


def _index_until(ledger: Ledger, book: Book, horizon: int) -> None:
    """Writers start to index such records first, so that none slips past the reading."""
    store, revision = ledger.store, Revision(ledger)

    def moved(horizons: dict[str, int]) -> dict[str, int]:
        return horizons | {book.name: max(horizon, horizons.get(book.name, -1))}

    def announce(draft: Draft) -> None:
        draft.head = replace(draft.head, indexing=moved(draft.head.indexing))

    def index(book: Book, draft: Draft) -> None:
        draft.commands += book.index_commands(store, draft.head, {}, draft.records(book))

    def completed(head: Head) -> Head:
        is_announced = head.indexing.get(book.name, -1) >= horizon  # unless Redis was flushed
        return replace(head, indexed=moved(head.indexed)) if is_announced else head

    ledger.edit(announce)
    revision.revise(book, lambda record: record.time <= horizon, index)
    revision.conclude(completed)
