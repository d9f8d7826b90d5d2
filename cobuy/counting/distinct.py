"""Numbering the distinct values of an array, several times as fast as `np.unique` sorts it."""

import numpy as np

from cobuy.arrays import Int32s, Int64s
from cobuy.jit import kernel

GOLDEN_RATIO = 0x9E3779B97F4A7C15  # of 2^64; multiplying by it scatters numbers that are close


def distinct(values: Int64s) -> tuple[Int64s, Int64s]:
    """The distinct values in ascending order, and each value's place among them.

    >>> [each.tolist() for each in distinct(np.array([7, 3, 7]))]
    [[3, 7], [1, 0, 1]]
    """
    found, numbers = _as_first_met(values, len(values).bit_length() + 1)
    order = np.argsort(found)
    places = np.empty_like(order)
    places[order] = np.arange(len(found))
    return found[order], places.take(numbers)


@kernel
def _as_first_met(values: Int64s, bits: int) -> tuple[Int64s, Int32s]:
    table = np.full(1 << bits, -1, np.int32)
    found, numbers = np.empty_like(values), np.empty(len(values), np.int32)
    count = 0
    for at, value in enumerate(values):
        slot = np.int64(np.uint64(value) * np.uint64(GOLDEN_RATIO) >> np.uint64(64 - bits))
        while table[slot] >= 0 and found[table[slot]] != value:
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot], found[count] = count, value
            count += 1
        numbers[at] = table[slot]
    return found[:count], numbers
