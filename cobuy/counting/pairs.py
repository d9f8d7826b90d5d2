"""Pair counters: a row per item, with a cell per era and other item."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from cobuy.arrays import Bools, Bytes, Float32s, Float64s, Int32s, Int64s, offsets_of
from cobuy.baskets import Orders
from cobuy.counting.clock import ITEM_MASK, TIME_SHIFT, WEIGHT, Clock, eras_of
from cobuy.counting.distinct import distinct
from cobuy.counting.rows import (
    MIN_ENTRY_BYTES,
    ONE_SHARD,
    Packed,
    append,
    as_packed,
    end_run,
    joined,
    read_entry,
    write_entry,
)
from cobuy.counts import PairRows
from cobuy.jit import kernel

PAIRS_AT_ONCE = 8_000_000
MAX_BYTES_PER_PAIR = 11


def pair_changes(orders: Orders, shards: Bools = ONE_SHARD) -> Packed:
    """What the orders add to each row `n` with `shards[n % len(shards)]`."""
    portions = np.cumsum(orders.baskets.sizes**2) // PAIRS_AT_ONCE
    bounds = np.flatnonzero(np.diff(portions, prepend=-1, append=-1))
    changes: Packed = {}
    for start, end in pairwise(bounds.tolist()):
        append(changes, _changes(orders.take(slice(start, end)), shards))
    return changes


def pair_rows(items: Int32s, rows: Sequence[bytes], clock: Clock, n_items: int) -> PairRows:
    """Unpack the rows of `items`, with their eras summed and faded to today."""
    return PairRows(items, *_fade(*joined(rows), clock.factors(WEIGHT), n_items))


def _changes(orders: Orders, shards: Bools) -> Packed:
    items, sizes = orders.baskets.items, orders.baskets.sizes
    line_orders = np.repeat(np.arange(len(orders)), sizes)
    cells, places = distinct(eras_of(orders)[line_orders] << TIME_SHIFT | items)

    wanted = shards[items % len(shards)]
    lines = np.sort(items[wanted].astype(np.int64) << TIME_SHIFT | line_orders[wanted])
    keys, counts = np.unique(lines >> TIME_SHIFT, return_counts=True)
    data, offsets = _count_pairs(
        keys,
        offsets_of(counts),
        lines & ITEM_MASK,
        orders.baskets.offsets,
        places.astype(np.uint32),
        np.column_stack((orders.signs, WEIGHT.weigh(orders))),
        cells,
    )
    return as_packed(keys.tolist(), data, offsets)


@kernel
def _count_pairs(
    items: Int64s,
    item_offsets: Int64s,
    item_orders: Int64s,
    order_offsets: Int64s,
    order_places: NDArray[np.uint32],
    order_values: Int64s,
    cells: Int64s,
) -> tuple[Bytes, Int64s]:
    """For each item, sum the signs and weights of its orders by their lines' places in `cells`.

    A bit marks each place that is met, and another each word of those bits. Reading the marks
    gives the row in order, with no sorting and no scan of the places that were not met.
    """
    pairs = (np.diff(order_offsets) ** 2).sum()
    data = np.empty(pairs * MAX_BYTES_PER_PAIR, np.uint8)
    ends = np.zeros(len(item_offsets), np.int64)
    sums = np.zeros((len(cells), 2), np.int64)
    met = np.zeros(len(cells) // 64 + 1, np.int64)
    met_words = np.zeros(len(met) // 64 + 1, np.int64)
    at = 0
    for row, item in enumerate(items):
        for order in item_orders[item_offsets[row] : item_offsets[row + 1]]:
            sign, weight = order_values[order, 0], order_values[order, 1]
            for line in range(order_offsets[order], order_offsets[order + 1]):
                place = order_places[line]
                sums[place, 0] += sign
                sums[place, 1] += weight
                met[place >> 6] |= 1 << (place & 63)
                met_words[place >> 12] |= 1 << (place >> 6 & 63)
        previous = -1
        for group in range(len(met_words)):
            while met_words[group]:
                word = group << 6 | trailing_zeros(met_words[group])
                met_words[group] &= met_words[group] - 1
                bits, met[word] = met[word], 0
                while bits:
                    found = word << 6 | trailing_zeros(bits)
                    bits &= bits - 1
                    cell, count, total = cells[found], sums[found, 0], sums[found, 1]
                    sums[found, 0] = sums[found, 1] = 0
                    if (count or total) and cell & ITEM_MASK != item:
                        at = write_entry(data, at, cell - previous, count, total)
                        previous = cell
        at = ends[row + 1] = end_run(data, ends[row], at)
    return data, ends


@kernel
def _fade(
    data: Bytes, offsets: Int64s, factors: Float64s, n_items: int
) -> tuple[Int64s, Int32s, Int32s, Float32s]:
    room = len(data) // MIN_ENTRY_BYTES + 1
    others, counts = np.empty(room, np.uint32), np.empty(room, np.int32)
    weights = np.empty(room, np.float32)
    summed_counts, summed_weights = np.zeros(n_items, np.int32), np.zeros(n_items, np.float64)
    ends = np.zeros(len(offsets), np.int64)
    for row in range(len(offsets) - 1):
        end = kept = ends[row]
        at, cell = offsets[row], -1
        while at < offsets[row + 1]:
            if data[np.uint64(at)] == 0:
                at, cell = at + 1, -1
                continue
            gap, count, weight, at = read_entry(data, at)
            cell += gap
            other = others[np.uint64(end)] = np.uint32(cell & ITEM_MASK)
            summed_counts[other] += count
            summed_weights[other] += weight * factors[np.uint64(cell >> TIME_SHIFT)]
            end += 1
        for other in others[kept:end]:  # an item's first cell takes the sums, and leaves none
            to, count = np.uint64(kept), summed_counts[other]
            others[to], counts[to], weights[to] = other, count, max(summed_weights[other], 0.0)
            summed_counts[other] = summed_weights[other] = 0
            kept += count > 0
        ends[row + 1] = kept
    return ends, others[: ends[-1]].view(np.int32), counts[: ends[-1]], weights[: ends[-1]]
