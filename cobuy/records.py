"""The records of the ledger, and their conversion to columns.

Records are stored as MessagePack arrays, so a field can only be added at the end.
"""

from array import array
from collections.abc import Sequence
from hashlib import blake2b

import numpy as np
from msgspec import Struct

from cobuy.arrays import Int64s, offsets_of
from cobuy.baskets import Baskets, Feedback, Labels, Orders

NUMBER_BYTES = 4
QUANTITY_TOLERANCE = 1e-6  # quantities may be stored as 32-bit floats

_AS_BYTE = {float(units): units for units in range(256)}


class Order(Struct, array_like=True, omit_defaults=True, frozen=True, gc=False):
    """All events of one order, merged."""

    time: int
    items: bytes = b""  # 32-bit item numbers
    customer: str = ""
    segment: str = ""
    quantities: bytes = b""  # see `packed_quantities`
    returns: tuple[tuple[str, int, float], ...] = ()  # refund id, item number, units
    cancelled: bool = False
    erased: bool = False

    def lines(self) -> dict[int, float]:
        numbers = array("i", self.items)
        if not self.quantities:
            return dict.fromkeys(numbers, 1.0)
        units = array("B" if len(self.quantities) == len(numbers) else "f", self.quantities)
        return dict(zip(numbers, map(float, units), strict=True))

    def basket(self) -> bytes:
        """The item numbers that count: those with some units left after refunds."""
        if self.cancelled:
            return b""
        if not self.returns:
            return self.items
        returned: dict[int, float] = {}
        for _, item, units in self.returns:
            returned[item] = returned.get(item, 0.0) + units * (1 + QUANTITY_TOLERANCE)
        kept = (item for item, units in self.lines().items() if units > returned.get(item, 0.0))
        return array("i", kept).tobytes()


class Mark(Struct, array_like=True, omit_defaults=True, frozen=True, gc=False):
    """A customer's latest rating, view or add-to-cart of one item."""

    time: int
    kind: int
    item: int
    customer: str
    erased: bool = False


def packed_quantities(quantities: list[float]) -> bytes:
    """Nothing if each is 1, a byte each if that holds them, and otherwise 32-bit floats.

    >>> [len(packed_quantities([1, units])) for units in (1, 2, 2.5)]
    [0, 2, 8]
    """
    rounded = array("f", quantities)  # first, so that packing again changes nothing
    if rounded.count(1.0) == len(rounded):
        return b""
    try:
        return bytes(map(_AS_BYTE.__getitem__, rounded))
    except KeyError:
        return rounded.tobytes()


def digest(text: str) -> int:
    """63 bits that stand for an id without spelling it out."""
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1


def digests(labels: Labels) -> tuple[list[int], Int64s]:
    """The digests of the names in use, and each row's place among them. No row may be empty."""
    codes, places = np.unique(labels.codes, return_inverse=True)
    return [digest(labels.names[code]) for code in codes.tolist()], places


def orders_of(added: Sequence[Order], removed: Sequence[Order] = ()) -> Orders:
    records = [*added, *removed]
    baskets = [record.basket() for record in records]
    sizes = np.fromiter(map(len, baskets), np.int64, len(baskets)) // NUMBER_BYTES
    orders = Orders(
        Baskets(offsets_of(sizes), np.frombuffer(bytearray().join(baskets), np.int32)),
        np.array([record.time for record in records], np.int64),
        Labels.of([record.customer for record in records]),
        Labels.of([record.segment for record in records]),
        _signs(len(added), len(removed)),
    )
    return orders if sizes.all() else orders.take(sizes > 0)


def feedback_of(added: Sequence[Mark], removed: Sequence[Mark] = ()) -> Feedback:
    records = [*added, *removed]
    feedback = Feedback(
        np.array([record.item for record in records], np.int32),
        np.array([record.time for record in records], np.int64),
        Labels.of([record.customer for record in records]),
        np.array([record.kind for record in records], np.uint8),
        _signs(len(added), len(removed)),
    )
    return feedback.take(feedback.customers.codes >= 0)


def _signs(added: int, removed: int) -> Int64s:
    return np.repeat(np.array([1, -1], np.int64), [added, removed])
