"""A shop's state in a few numbers."""

import time

from msgspec import Struct

from store.jobs import pending
from store.models import Mining, read_status
from store.positions import recent_gaps
from store.redis_store import Store
from store.rejects import rejects_by_reason
from store.state import Head


class Summary(Struct):
    head: Head
    pending: int
    rejects: dict[str, int]
    mining: Mining
    gaps: list[str]
    is_simulated: bool

    @classmethod
    def read(cls, store: Store) -> "Summary":
        waiting = pending(store)  # first, so that a 0 vouches for all that is read after it
        return cls(
            Head.read(store),
            waiting,
            rejects_by_reason(store),
            read_status(store, Mining),
            recent_gaps(store),
            is_simulated(store),
        )

    @property
    def rules_age_seconds(self) -> float | None:
        return self.mining.time and round(max(time.time() - self.mining.time, 0), 1)


def is_simulated(store: Store) -> bool:
    return bool(store.redis.exists(store.key("simulated")))


def mark_simulated(store: Store) -> None:
    store.redis.set(store.key("simulated"), 1)
