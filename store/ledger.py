"""The ledger: the one truth, from which every counter and list can be rebuilt."""

import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar

from cobuy.batches import by_weight
from cobuy.events import Event, Purchase, Reject
from cobuy.orders import TooLarge, place_of
from store.draft import Draft
from store.errors import Conflict
from store.item_ids import ItemIds
from store.log import Notice
from store.positions import Advance
from store.redis_store import Store
from store.rejects import reject_commands

Result = TypeVar("Result")

# Small enough that Redis serves its readers between writes within a few milliseconds.
RECORDS_PER_WRITE = 500
LINES_PER_WRITE = 10_000
LINES_PER_OTHER_EVENT = 40  # an item update takes several commands

TURN_MILLISECONDS = 1_000
TURN_POLL_SECONDS = 0.005


@dataclass
class Outcome:
    """What became of some events."""

    stored: Counter[type] = field(default_factory=Counter)  # by type of event
    repeated: Counter[type] = field(default_factory=Counter)
    rejects: list[Reject] = field(default_factory=list)

    def add(self, other: "Outcome") -> None:
        self.stored += other.stored
        self.repeated += other.repeated
        self.rejects += other.rejects


class Ledger:
    """Any number of threads and processes may write at once."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._item_ids = ItemIds(store)
        self._lock = threading.Lock()

    def record(
        self,
        events: Sequence[Event],
        rejects: Sequence[Reject] = (),
        advance: Advance | None = None,
        origin: str = "",
    ) -> Outcome:
        """Store events and rejects; in one write with the position in Kafka, if there is one.

        Raises `Misplaced` if the stored position is not where `advance` starts.
        """
        outcome = Outcome()
        portions = by_weight(events, _lines, LINES_PER_WRITE, RECORDS_PER_WRITE)
        *earlier, last = portions if events and not advance else [events]
        for portion in earlier:
            outcome.add(self.edit(partial(self._merge, portion, (), None, origin)))
        outcome.add(self.edit(partial(self._merge, last, rejects, advance, origin)))
        return outcome

    def notify(self, notice: Notice) -> None:
        self.edit(lambda draft: setattr(draft, "notice", notice))

    def edit(self, change: Callable[[Draft], Result]) -> Result:
        """Run `change` on a draft and commit it, again if another writer came between."""
        turn = self.store.key("turn")
        with self._lock:
            while True:
                guard, is_handed_on = self._take_turn(turn), False
                try:
                    with suppress(Conflict):
                        draft = Draft(self.store, self._item_ids, guard)
                        result = change(draft)
                        is_handed_on = draft.commit(along_with=("DEL", turn))
                        return result
                finally:
                    if not is_handed_on:
                        self.store.redis.delete(turn)

    def _take_turn(self, turn: str) -> bytes:
        """Wait, and return the head. Turns save wasted work; safety does not depend on them."""
        while True:
            pipeline = self.store.pipeline().set(turn, 1, nx=True, px=TURN_MILLISECONDS)
            is_mine, guard = pipeline.get(self.store.key("head")).execute()
            if is_mine:
                return guard or b""
            time.sleep(TURN_POLL_SECONDS)

    def _merge(
        self,
        events: Sequence[Event],
        rejects: Sequence[Reject],
        advance: Advance | None,
        origin: str,
        draft: Draft,
    ) -> Outcome:
        if advance:
            draft.commands += advance.commands(self.store)
        wanted = defaultdict(set)
        for book, key in map(place_of, events):
            wanted[book].add(key)
        draft.load(wanted, (getattr(event, "customer_id", "") for event in events))
        stored: list[type] = []
        repeated: list[type] = []
        refused = list(rejects)
        for event in events:
            try:
                (stored if draft.books.merge(event) else repeated).append(type(event))
            except TooLarge as error:
                refused.append(Reject("too_large", str(error), origin, event.time))
        draft.commands += reject_commands(self.store, refused)
        return Outcome(Counter(stored), Counter(repeated), refused)


def _lines(event: Event) -> int:
    return len(event.items) if type(event) is Purchase else LINES_PER_OTHER_EVENT
