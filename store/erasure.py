"""Unlinking the records of customers who were forgotten. Counters follow as for any change."""

from functools import cache

from msgspec.structs import replace

from cobuy.orders import forgotten_key
from store.books import FORGOTTEN, HISTORY, Book
from store.draft import Draft
from store.ledger import Ledger
from store.revision import Revision
from store.state import Head


def erase(ledger: Ledger) -> bool:
    """Says if any erasure was due.

    Erasures are rare, so this reads through the ledger rather than keep an index by customer.
    """
    store = ledger.store
    if (head := Head.read(store)).erased == head.forgets:
        return False
    revision = Revision(ledger)
    asked = Head.read(store).forgets  # of the server that the revision is on
    forgotten = {
        key.decode(): FORGOTTEN.decoder.decode(until)
        for page in store.scan_hash(FORGOTTEN.key(store))
        for key, until in page.items()
    }

    @cache
    def forgotten_until(customer: str) -> int:
        return int(forgotten.get(forgotten_key(customer), -1))

    for book in HISTORY:
        revision.revise(book, lambda each: each.time <= forgotten_until(each.customer), _unlink)
    revision.conclude(lambda head: replace(head, erased=min(asked, head.forgets)))
    return True


def _unlink(book: Book, draft: Draft) -> None:
    records = draft.records(book)
    records |= {key: draft.books.scrubbed(record) for key, record in records.items()}
