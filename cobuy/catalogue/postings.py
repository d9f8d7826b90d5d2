"""For each feature, the rows that have it, ordered so that rows which are alike lie close.

A search reads only a window of a long list, around the place where the query would stand. The
list of a word is ordered by each row's next words and then by its numbers; the list of a number
follows a Z-order curve through the row's numbers.
"""

from typing import NamedTuple

import numpy as np

from cobuy.arrays import Bools, Int32s, Int64s
from cobuy.catalogue.space import Entries, Scales, Vectors
from cobuy.jit import kernel

# A key is a feature, then a place in that feature's list.
PLACE_BITS = 36
NEXT_WORDS = 3
WORD_BITS = 7
NUMBER_BITS = PLACE_BITS - NEXT_WORDS * WORD_BITS
HASH_MULTIPLIER = 0x9E3779B1  # 2^32 over the golden ratio, which spreads nearby codes evenly


class Postings(NamedTuple):
    """Sorted by key, then by row."""

    keys: Int64s
    rows: Int32s

    @staticmethod
    def empty() -> "Postings":
        return Postings(np.zeros(0, np.int64), np.zeros(0, np.int32))

    @staticmethod
    def of(vectors: Vectors, scales: Scales, first_row: int = 0) -> "Postings":
        keys = keys_of(vectors, scales)
        order = np.argsort(keys, kind="stable")
        return Postings(keys[order], vectors.entry_rows()[order] + first_row)

    def joined(self, later: "Postings") -> "Postings":
        places = np.searchsorted(self.keys, later.keys, side="right")
        return Postings(
            np.insert(self.keys, places, later.keys), np.insert(self.rows, places, later.rows)
        )

    def keeping(self, alive: Bools) -> "Postings":
        kept = alive[self.rows]
        return Postings(self.keys[kept], self.rows[kept])


@kernel
def keys_of(vectors: Vectors, scales: Scales) -> Int64s:
    """Where each entry stands in its feature's list."""
    keys = np.empty(len(vectors.entries), np.int64)
    levels = np.empty(PLACE_BITS, np.int64)
    for row in range(len(vectors.offsets) - 1):
        start = vectors.offsets[row]
        entries = vectors.entries[start : vectors.offsets[row + 1]]
        axes = _quantize(entries, scales, levels)
        coarse_curve = _z_order(levels, axes, 0) >> (PLACE_BITS - NUMBER_BITS)
        axis = 0
        for at in range(len(entries)):
            feature = np.int64(entries[at]["feature"])
            if scales[feature]["spread"] > 0:
                place = _z_order(levels, axes, axis)
                axis += 1
            else:
                place = (_next_words(entries, at) << NUMBER_BITS) | coarse_curve
            keys[start + at] = (feature << PLACE_BITS) | place
    return keys


@kernel
def window_of(postings: Postings, key: int, row: int, width: int) -> Int32s:
    """Up to `width` rows of the key's feature, around the place of this key and row."""
    feature = key >> PLACE_BITS
    first = _place(postings, feature << PLACE_BITS, -1)
    end = _place(postings, (feature + 1) << PLACE_BITS, -1)
    if end - first > width:
        first = min(max(first, _place(postings, key, row) - width // 2), end - width)
        end = first + width
    return postings.rows[first:end]


@kernel
def _place(postings: Postings, key: int, row: int) -> int:
    """The position of the first posting that is not before this key and row."""
    low, high = 0, len(postings.keys)
    while low < high:
        middle = (low + high) // 2
        found = postings.keys[middle]
        if found < key or (found == key and postings.rows[middle] < row):
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _next_words(entries: Entries, at: int) -> int:
    """Short hashes of the features after this one. Going round makes each list's order differ."""
    place = 0
    for step in range(1, NEXT_WORDS + 1):
        feature = entries[(at + step) % len(entries)]["feature"]
        hashed = (feature * HASH_MULTIPLIER) & 0xFFFFFFFF
        place = (place << WORD_BITS) | (hashed >> (32 - WORD_BITS))
    return place


@kernel
def _quantize(entries: Entries, scales: Scales, levels: Int64s) -> int:
    """Fill `levels` with the row's numbers as integers in the same order, and count them."""
    axes = 0
    for entry in entries:
        scale = scales[entry["feature"]]
        if scale["spread"] > 0 and axes < len(levels):
            score = (entry["value"] - scale["mean"]) / scale["spread"]
            squashed = (1 + score / (1 + abs(score))) / 2  # from 0 to 1, outliers too
            levels[axes] = squashed * (2**PLACE_BITS - 1)
            axes += 1
    return axes


@kernel
def _z_order(levels: Int64s, axes: int, first_axis: int) -> int:
    """Interleave the bits of the levels, highest first.

    Each axis's curve is shifted, so that near points which one curve parts lie close on another.
    """
    shift = (first_axis << PLACE_BITS) // (axes | 1)
    place = 0
    for bit in range(PLACE_BITS if axes else 0):
        level = levels[(first_axis + bit) % axes] + shift
        position = PLACE_BITS - 1 - bit // axes
        place = (place << 1) | ((level >> position) & 1)
    return place
