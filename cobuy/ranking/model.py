"""What ranking knows beyond the live counters. It moves slowly and is learned in the background."""

import io
from dataclasses import astuple, dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct, json

from cobuy.arrays import Bools, Float32s
from cobuy.ranking.lists import Lists

# Each feature but the first is a logarithm, so its weight is an exponent in a product.
TRAITS = ("repeat_rate", "burst", "prominence")  # learned; see `learning.traits`
ITEM_FEATURES = ("one", "trend", "weight", *TRAITS)
HABIT_FEATURES = ("one", "share", "orders", "days", "lines", "trend", "demand", *TRAITS)

Weights = tuple[float, ...]


class Blend(Struct, frozen=True):
    """What `tune` fits. Every score is a sum of terms, each a base * exp(weights . features)."""

    neighbours: int = 100  # k: the most items that one item votes for

    # An item's votes, by `ITEM_FEATURES` of the item voted for.
    ease: Weights = (0, 0.1, -0.1, 0, 0.4, 0.2)
    modelled_pairs: Weights = (-1, 0.4, -0.2, 0, 0.4, 0.5)
    other_pairs: Weights = (0, 0.3, -0.2, 0, 0.2, 0)

    # A customer's own items in a cart, by `HABIT_FEATURES`.
    habit: Weights = (-2, 0.7, 0.1, -0.2, 0.2, 0.5, -0.1, 0.5, 0.4, 0)
    boost: Weights = (-1, 0.2, 0.4, 0, 0, 1, -0.2, 0, 0, 0)
    cart_size_power: float = 0.4

    # A customer's list: own items by `HABIT_FEATURES`, the other two by `ITEM_FEATURES`.
    again: Weights = (0, 0.8, 0.3, -0.1, 0.2, 1, 0, 0.6, 0.3, 0)
    discovery: Weights = (-0.5, 0.5, 0, 0, 0.3, 0)
    popularity: Weights = (-0.5, 0.5, 0, 0, 0.5, 0)


def weighed(weights: Weights, features: Float32s) -> Float32s:
    # einsum, since a matrix product would wake BLAS threads in the daemon's loop.
    factors: Float32s = np.exp(np.einsum("f,fn->n", np.array(weights, np.float32), features))
    return factors


@dataclass(frozen=True)
class Learned:
    """Tables by item number. Each may be shorter than the shop's list of items."""

    blend: Blend = field(default_factory=Blend)
    ease: Lists = field(default_factory=Lists.empty)
    rated_alike: Lists = field(default_factory=Lists.empty)
    # A row for each of `TRAITS`. The last column is 0 and stands for all later numbers.
    traits: Float32s = field(default_factory=lambda: np.zeros((len(TRAITS), 1), np.float32))
    fans: Float32s = field(default_factory=lambda: np.zeros(0, np.float32))  # good ratings, faded

    @cached_property
    def modelled(self) -> Bools:
        """Which items EASE covers. It ends in a False that stands for all later numbers."""
        return np.append(self.ease.sizes > 0, False)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        blend = np.frombuffer(json.encode(self.blend), np.uint8)
        tables = *astuple(self.ease), *astuple(self.rated_alike)
        np.savez(buffer, blend, self.traits, self.fans, *tables)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> Self:
        blend, traits, fans, *tables = np.load(io.BytesIO(packed)).values()
        half = len(tables) // 2
        return cls(
            json.decode(blend.tobytes(), type=Blend),
            Lists(*tables[:half]),
            Lists(*tables[half:]),
            traits,
            fans,
        )
