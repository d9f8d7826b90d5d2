"""The loops over ragged arrays that numpy can't express.

Run `r` of such an array is `offsets[r]:offsets[r + 1]`. The `slots` tables are never cleared: a
slot counts only if it points back at its own item, so a call costs nothing per item of the shop.
"""

import numpy as np

from cobuy.arrays import Float32s, Int32s, Int64s
from cobuy.jit import inlined, kernel

ITEM_BITS = 32
LAST_ITEM = (1 << ITEM_BITS) - 1
HALVINGS = 12  # narrow a float's bits down to a few per cent of its value


@kernel
def best_of_runs(
    offsets: Int64s, items: Int32s, score_bits: Int32s, depths: Int64s
) -> tuple[Int64s, Int64s]:
    """Offsets and positions of each run's best positive scores; a tie goes to the lower item.

    Positive floats sort like their bits, so one integer key holds both score and item.
    """
    room = deepest = 0
    for run in range(len(depths)):
        depth = min(depths[run], offsets[run + 1] - offsets[run])
        room, deepest = room + depth, max(deepest, depth)
    kept = np.zeros(len(offsets), np.int64)
    positions = np.empty(room + 1, np.int64)
    keys = np.empty(deepest + 1, np.int64)
    one = np.uint64(1)  # unsigned indices skip the check for negative ones
    for run in range(len(depths)):
        floor = _floor(score_bits[offsets[run] : offsets[run + 1]], depths[run])
        best, size, worst = positions[kept[run] :], 0, floor << ITEM_BITS | LAST_ITEM
        for position in range(np.uint64(offsets[run]), np.uint64(offsets[run + 1])):
            if score_bits[position] <= floor:
                continue
            key = (np.int64(score_bits[position]) << ITEM_BITS) + (LAST_ITEM - items[position])
            if key <= worst:
                continue
            slot = np.uint64(size)
            while slot and keys[slot - one] < key:
                keys[slot], best[slot] = keys[slot - one], best[slot - one]
                slot -= one
            keys[slot], best[slot] = key, position
            if size < depths[run]:
                size += 1
            else:
                worst = keys[size]
        kept[run + 1] = kept[run] + size
    return kept, positions[: kept[-1]]


@inlined
def _floor(score_bits: Int32s, depth: int) -> int:
    """A score that `depth` entries exceed, and few more; or 0. Counting is vectorised, so several
    passes of it cost less than inserting the entries that they rule out."""
    low, high, above_low = 0, 1 << 31, len(score_bits)
    for _ in range(HALVINGS):
        if above_low <= depth + depth // 4:
            break
        middle, above = np.int32((low + high) // 2), np.int32(0)
        for position in range(len(score_bits)):
            above = np.int32(above + (score_bits[position] > middle))
        if above >= depth:
            low, above_low = int(middle), int(above)
        else:
            high = int(middle)
    return low


@kernel
def group_runs(offsets: Int64s, items: Int32s, n_items: int) -> tuple[Int64s, Int64s, Int64s]:
    """Group equal items within each run: offsets, each group's first entry, each entry's group."""
    slots = np.empty(n_items, np.int64)
    grouped = np.zeros(len(offsets), np.int64)
    firsts = np.empty(len(items), np.int64)
    groups = np.empty(len(items), np.int64)
    end = 0
    for run in range(len(offsets) - 1):
        for position in range(offsets[run], offsets[run + 1]):
            item = items[position]
            group = slots[item]
            if not (grouped[run] <= group < end and items[firsts[group]] == item):
                group = slots[item] = end
                firsts[end] = position
                end += 1
            groups[position] = group
        grouped[run + 1] = end
    return grouped, firsts[:end], groups


@kernel
def look_up_runs(
    offsets: Int64s,
    items: Int32s,
    table_offsets: Int64s,
    table_items: Int32s,
    table_scores: Float32s,
    n_items: int,
) -> Float32s:
    """For each entry, its item's score in the same run of the table, or 0."""
    slots = np.empty(n_items, np.int64)
    found = np.zeros(len(items), np.float32)
    for run in range(len(offsets) - 1):
        start, end = table_offsets[run], table_offsets[run + 1]
        if start == end:
            continue
        for slot in range(start, end):
            slots[table_items[slot]] = slot
        for position in range(offsets[run], offsets[run + 1]):
            slot = slots[items[position]]
            if start <= slot < end and table_items[slot] == items[position]:
                found[position] = table_scores[slot]
    return found
