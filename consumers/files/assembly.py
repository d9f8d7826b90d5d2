"""A history straight from columns, with no event in between."""

from itertools import compress

import numpy as np

from cobuy.arrays import Int32s, Int64s, offsets_of
from cobuy.baskets import Baskets, History, Labels, Orders
from cobuy.records import feedback_of

_ITEM_BITS = 32


def no_labels(length: int) -> Labels:
    return Labels(np.full(length, -1, np.int32), [])


def assemble(
    line_orders: Int64s, line_items: Labels, times: Int64s, customers: Labels, segments: Labels
) -> History:
    """Gather lines into orders, which the last three describe by number.

    Repeated lines count once. Orders and items without a line are dropped.
    """
    keys = line_orders << _ITEM_BITS
    keys |= line_items.codes
    keys.sort()
    is_repeat = keys[1:] == keys[:-1]
    if is_repeat.any():
        keys = keys[np.concatenate(([True], ~is_repeat))]
    sizes = np.diff(np.searchsorted(keys, np.arange(len(times) + 1) << _ITEM_BITS))
    items = _without_unused(Labels(keys.astype(np.int32), line_items.names))
    sold = np.flatnonzero(sizes)
    orders = Orders(
        Baskets(offsets_of(sizes[sold]), items.codes),
        times[sold],
        _without_unused(customers.take(sold)),
        _without_unused(segments.take(sold)),
        np.ones(len(sold), np.int64),
    )
    return History(orders, feedback_of([]), items.names)


def _without_unused(labels: Labels) -> Labels:
    is_used = np.zeros(len(labels.names) + 1, bool)  # the last place stands for the code -1
    is_used[labels.codes] = True
    if is_used[:-1].all():
        return labels
    used = np.flatnonzero(is_used[:-1])
    new_codes: Int32s = np.full(len(is_used), -1, np.int32)
    new_codes[used] = np.arange(len(used))
    return Labels(new_codes.take(labels.codes), list(compress(labels.names, is_used.tolist())))
