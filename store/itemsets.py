"""The counters of itemsets larger than a pair: a row of one cell for each."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from cobuy.arrays import Int64s
from cobuy.baskets import Baskets
from cobuy.counting.rows import Packed, pack
from cobuy.records import digest


def itemset_key(items: Iterable[int]) -> int:
    return digest(str(sorted(items)))


def itemset_keys(itemsets: Baskets) -> Int64s:
    items, bounds = itemsets.items.tolist(), pairwise(itemsets.offsets.tolist())
    return np.array([itemset_key(items[start:end]) for start, end in bounds], np.int64)


def itemset_changes(keys: Int64s, counts: Int64s) -> Packed:
    """Only for the itemsets whose count is not zero."""
    moved = np.flatnonzero(counts)
    zeros = np.zeros_like(moved)
    return pack(keys[moved].tolist(), np.arange(len(moved)), zeros, counts[moved], zeros)
