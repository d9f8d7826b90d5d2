"""What the catalogue adds to mining: noise, categories, price bands and supports of their own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cobuy.baskets import Baskets, History, Labels
from cobuy.errors import CobuyError
from cobuy.events import Item
from cobuy.mining.repeats import without_repeats

UNKNOWN = Item()


@dataclass(frozen=True)
class Subject:
    """What rules are sought between: items, categories or price bands. Every order stays in."""

    baskets: Baskets
    ids: list[str]
    categories: list[str]
    noise: list[int]

    @classmethod
    def of(cls, history: History, catalogue: Mapping[str, Item], by: str, bands: int) -> Self:
        baskets = history.orders.baskets
        if by == "item" and not catalogue:
            return cls(baskets, history.item_ids, [""] * len(history.item_ids), [])
        entries = [catalogue.get(item, UNKNOWN) for item in history.item_ids]
        if by == "item":
            noise = [number for number, entry in enumerate(entries) if entry.noise]
            return cls(baskets, history.item_ids, [each.best_category for each in entries], noise)
        entries = [UNKNOWN if entry.noise else entry for entry in entries]
        if by == "category":
            groups = Labels.of([entry.best_category for entry in entries])
        else:
            groups = Labels.of(price_bands([entry.price for entry in entries], bands))
        if not groups.names:
            raise CobuyError(f"no item in these orders has a {by}; give a catalogue that has them")
        lines = Baskets(baskets.offsets, groups.codes[baskets.items])
        return cls(without_repeats(lines, len(groups.names)), groups.names, groups.names, [])

    def supports(
        self, by_item: Mapping[str, float], by_category: Mapping[str, float]
    ) -> dict[str, float]:
        """Each item's own minimum support, which wins over its category's."""
        for kind, given, known in (
            ("item", by_item, self.ids),
            ("category", by_category, self.categories),
        ):
            if given and (unknown := given.keys() - known):
                raise CobuyError(f"no order has the {kind} {min(unknown)!r}; check its spelling")
        members = zip(self.ids, self.categories, strict=True)
        return {**{item: by_category[of] for item, of in members if of in by_category}, **by_item}


def price_bands(prices: Sequence[float | None], bands: int) -> list[str]:
    """The band of each price. Bands hold about as many items each, and equal prices share one.

    >>> price_bands([0.5, 2, 2, None, 30, 12.25], 2)
    ['0.5 to 2', '0.5 to 2', '0.5 to 2', '', '12.25 to 30', '12.25 to 30']
    """
    known = np.array([price for price in prices if price is not None], np.float64)
    distinct, counts = np.unique(known, return_counts=True)
    band_numbers = (np.cumsum(counts) - counts) * min(bands, len(known)) // max(len(known), 1)
    name_of: dict[float | None, str] = {None: ""}
    for band in np.split(distinct, np.flatnonzero(np.diff(band_numbers)) + 1):
        ends = sorted({*band[:1], *band[-1:]})
        name = " to ".join(np.format_float_positional(price, trim="-") for price in ends)
        name_of |= dict.fromkeys(band.tolist(), name)
    return [name_of[price] for price in prices]
