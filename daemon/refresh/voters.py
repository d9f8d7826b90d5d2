"""The item cards that customers' lists are made from, of which each customer needs dozens."""

from collections.abc import Iterable

from cobuy.ranking.customers import voting_part
from cobuy.serving.cards import decode_item, encode
from store.counters import Counters
from store.redis_store import Store

MOST_KEPT = 100_000  # at about 500 bytes each


class VoterCards:
    """Only this daemon writes the cards of its own items, so it can keep those until it does."""

    def __init__(self, store: Store, counters: Counters) -> None:
        self._store = store
        self._counters = counters
        self._kept: dict[str, bytes] = {}

    def read(self, keys: list[str]) -> list[bytes | None]:
        if len(self._kept) > MOST_KEPT:
            self._kept.clear()
        missing = [key for key in keys if key not in self._kept]
        found = dict(zip(missing, self._store.get_many(missing), strict=True))
        for key, packed in found.items():
            if packed and self._counters.holds("pairs", (card := decode_item(packed)).number):
                self._kept[key] = encode(voting_part(card))
        return [self._kept.get(key) or found[key] for key in keys]

    def forget(self, keys: Iterable[str]) -> None:
        for key in self._kept.keys() & keys:
            del self._kept[key]
