"""A change to more of the ledger than one write holds, made while other writers go on."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from cobuy.batches import batched
from store.books import Book
from store.draft import Draft
from store.ledger import RECORDS_PER_WRITE, Ledger
from store.state import Head

Change = Callable[[Book, Draft], None]


class Revision:
    """One pass over the stored records. Writers must already give new ones the same treatment."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._store = ledger.store
        self._servers = self._store.run_ids()

    def revise(self, book: Book, is_due: Callable[[Any], bool], change: Change) -> None:
        """Read through the book, and run `change` on drafts that hold the records that are due."""
        due = [
            key.decode()
            for page in self._store.scan_hash(book.key(self._store))
            for key, record in page.items()
            if is_due(book.decoder.decode(record))
        ]
        for keys in batched(due, RECORDS_PER_WRITE):
            self._ledger.edit(partial(_load_and, change, book, keys))

    def conclude(self, completed: Callable[[Head], Head]) -> None:
        """Note in the head that the work is done, unless a failover may have lost some of it."""

        def note(draft: Draft) -> None:
            if self._store.run_ids() == self._servers:
                draft.head = completed(draft.head)

        self._ledger.edit(note)


def _load_and(change: Change, book: Book, keys: Sequence[str], draft: Draft) -> None:
    draft.load({book.name: keys})
    change(book, draft)
