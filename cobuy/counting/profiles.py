"""Customer profiles: a row per customer, with a cell per kind, day and item."""

from collections.abc import Sequence

import numpy as np

from cobuy.arrays import Bools, Int64s
from cobuy.baskets import DAY, Baskets, Feedback, Labels, Orders
from cobuy.counting.clock import ITEM_MASK, KIND_SHIFT, TIME_MASK, TIME_SHIFT, Clock
from cobuy.counting.rows import ONE_SHARD, Packed, append, pack, unpack
from cobuy.counts import Profiles
from cobuy.records import digests


def profile_changes(orders: Orders, feedback: Feedback, shards: Bools = ONE_SHARD) -> Packed:
    """What orders and feedback add to each row `n` with `shards[n % len(shards)]`.

    A row's key is the digest of the customer id.
    """
    days = orders.times // DAY << TIME_SHIFT
    changes = _changes(orders.customers, days, orders.baskets, orders.signs, shards)
    if len(feedback):
        stems = feedback.kinds.astype(np.int64) << KIND_SHIFT | feedback.times // DAY << TIME_SHIFT
        items = Baskets(np.arange(len(feedback) + 1), feedback.items)
        append(changes, _changes(feedback.customers, stems, items, feedback.signs, shards))
    return changes


def profiles(rows: Sequence[bytes], clock: Clock) -> Profiles:
    lines = unpack(rows)
    days = (lines.cells >> TIME_SHIFT & TIME_MASK).astype(np.int32)
    return Profiles(
        offsets=lines.offsets,
        kinds=(lines.cells >> KIND_SHIFT).astype(np.uint8),
        days=days,
        items=(lines.cells & ITEM_MASK).astype(np.int32),
        counts=lines.counts.astype(np.int32),
        ages=clock.ages(days),
    )


def _changes(
    customers: Labels, stems: Int64s, baskets: Baskets, signs: Int64s, shards: Bools
) -> Packed:
    """Each basket has a customer, the stem of its cells and a sign."""
    known = np.flatnonzero(customers.codes >= 0)
    keys, rows = digests(customers.take(known))
    wanted = shards[np.array(keys, np.int64) % len(shards)][rows]
    chosen = known[wanted]
    baskets = baskets.take(chosen)
    rows, stems, signs = (
        column.repeat(baskets.sizes) for column in (rows[wanted], stems[chosen], signs[chosen])
    )
    return pack(keys, rows, stems | baskets.items, signs, np.zeros_like(signs))
