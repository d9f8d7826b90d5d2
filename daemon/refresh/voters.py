"""The item cards that customers' lists are made from, of which each customer needs dozens."""

from collections.abc import Iterable, Mapping

from cobuy.ranking.customers import voting_part
from cobuy.serving.cards import decode_item, encode
from store.counters import Counters
from store.redis_store import Store

MOST_KEPT = 100_000  # at about 500 bytes each


class VoterCards:
    """Only this daemon writes the cards of its own items, so it keeps each until its next write."""

    def __init__(self, store: Store, counters: Counters, numbers: Mapping[str, int]) -> None:
        self._store = store
        self._counters = counters
        self._numbers = numbers
        self._kept: dict[str, bytes] = {}

    def read(self, keys: list[str]) -> list[bytes | None]:
        if len(self._kept) > MOST_KEPT:
            self._kept.clear()
        missing = [key for key in keys if key not in self._kept]
        found = dict(zip(missing, self._store.get_many(missing), strict=True))
        for key, packed in found.items():
            if packed and self._is_own(key):
                self._kept[key] = encode(voting_part(decode_item(packed)))
        return [self._kept.get(key) or found[key] for key in keys]

    def forget(self, keys: Iterable[str]) -> None:
        for key in self._kept.keys() & keys:
            del self._kept[key]

    def _is_own(self, key: str) -> bool:
        """A card's own number can't tell: it may date from before Redis lost item ids."""
        number = self._numbers.get(key.removeprefix(self._store.keys.item_card))
        return number is not None and self._counters.holds("pairs", number)
