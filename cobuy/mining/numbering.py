"""From collections of Python objects to baskets of item numbers.

A dictionary look-up per line often takes longer than all the mining. Pickling is several times
quicker, and gives strings and integers equal bytes exactly when they are equal, so a kernel
numbers those from the pickle. Every other kind of item goes through a dictionary.
"""

import io
import pickle
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from itertools import chain, count
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from cobuy.arrays import Int32s, Int64s, offsets_of, select_spans
from cobuy.baskets import Baskets
from cobuy.errors import InvalidArgument
from cobuy.jit import inlined, kernel
from cobuy.mining.repeats import without_repeats

PROTOCOL = 4
WORD = 8
FIRST_SLOTS = 1 << 18
MIXER = np.uint64(0x9E3779B97F4A7C15)
LEADING_BYTES = np.array([256**size - 1 for size in range(WORD + 1)], np.uint64)
DONE, UNSUPPORTED, CROWDED = range(3)

# A pickle announces lists and sets before their items, and the others after.
ANNOUNCED_FIRST = {list: True, set: True, tuple: False, frozenset: False}

OTHER, SKIP, CONTAINER, FIXED_ITEM, SIZED_ITEM = range(5)
_OPCODES = {  # each one's role, and its bytes apart from a sized item's content
    **dict.fromkeys(pickle.MARK + pickle.APPEND + pickle.APPENDS + pickle.ADDITEMS, (SKIP, 1)),
    **dict.fromkeys(pickle.EMPTY_LIST + pickle.EMPTY_SET + pickle.FROZENSET, (CONTAINER, 1)),
    **dict.fromkeys(pickle.TUPLE1 + pickle.TUPLE2 + pickle.TUPLE3, (CONTAINER, 1)),
    **dict.fromkeys(pickle.EMPTY_TUPLE + pickle.TUPLE, (CONTAINER, 1)),
    **dict.fromkeys(pickle.SHORT_BINUNICODE + pickle.LONG1, (SIZED_ITEM, 2)),
    ord(pickle.BININT1): (FIXED_ITEM, 2),
    ord(pickle.BININT2): (FIXED_ITEM, 3),
    ord(pickle.BININT): (FIXED_ITEM, 5),
    ord(pickle.PROTO): (SKIP, 2),
    ord(pickle.FRAME): (SKIP, 9),
    ord(pickle.STOP): (SKIP, 1),
}
OPCODES = np.array([_OPCODES.get(opcode, (OTHER, 0)) for opcode in range(256)], np.int64)


def numbered(collections: Iterable[Iterable[Hashable]]) -> tuple[Baskets, list[Hashable]]:
    """The baskets as item numbers, each once, and the item that each number stands for."""
    baskets: Any = collections
    kinds = set(map(type, baskets)) if type(baskets) is list else None
    if kinds is None or len(kinds) > 1 or not kinds.issubset(ANNOUNCED_FIRST):
        baskets = list(map(_items, collections))  # one by one: they may be views that don't last
    lines, items = _through_pickle(baskets) or _through_dictionary(baskets)
    return without_repeats(lines, len(items)), items


def _items(basket: Iterable[Hashable]) -> list[Hashable]:
    if isinstance(basket, str | bytes) or not isinstance(basket, Iterable):
        raise InvalidArgument("baskets", f"must each be a collection of items, not {basket!r:.40}")
    return list(basket)


def _through_dictionary(baskets: list[Collection[Hashable]]) -> tuple[Baskets, list[Hashable]]:
    number_of: dict[Hashable, int] = defaultdict(count().__next__)
    items = np.fromiter(map(number_of.__getitem__, chain.from_iterable(baskets)), np.int32)
    return Baskets(offsets_of(list(map(len, baskets))), items), list(number_of)


class _PlainPickler(pickle.Pickler):
    def reducer_override(self, _: Any) -> NoReturn:
        raise pickle.PicklingError


def _through_pickle(baskets: list[Collection[Hashable]]) -> tuple[Baskets, list[Hashable]] | None:
    """None unless every item is an integer or a short string."""
    file = io.BytesIO()
    pickler = _PlainPickler(file, PROTOCOL)
    # Write an object again, not a reference to it. The flag is deprecated, but nothing else is as
    # quick. A Python that ignores it writes opcodes which send the items to the dictionary.
    pickler.fast = True
    try:
        pickler.dump(baskets)
    except pickle.PicklingError:
        return None
    size = file.tell()
    file.write(bytes(2 * WORD))
    stream = np.frombuffer(file.getbuffer(), np.uint8)
    words: NDArray[np.uint64] = np.ndarray(size + WORD, "<u8", stream, strides=1)
    bounds, items = np.empty(len(baskets) + 2, np.int64), np.empty(size // 2, np.int32)
    outcome, slots = CROWDED, FIRST_SLOTS
    while outcome == CROWDED:
        outcome, spans = _number(words, OPCODES, np.zeros(slots, np.int32), bounds, items)
        slots *= 8
    if outcome == UNSUPPORTED:
        return None
    offsets = bounds[1:] if baskets and ANNOUNCED_FIRST[type(baskets[0])] else bounds[:-1]
    # Each distinct item's bytes, without the gaps between them, make the pickle of one list.
    _, positions = select_spans(spans[:, 0], spans[:, 1] - spans[:, 0])
    distinct = pickle.loads(pickle.MARK + stream[positions].tobytes() + pickle.LIST + pickle.STOP)
    return Baskets(offsets, items[: offsets[-1]]), distinct


@kernel
def _number(
    words: NDArray[np.uint64], opcodes: Int64s, slots: Int32s, bounds: Int64s, items: Int32s
) -> tuple[int, Int64s]:
    """Fill `items`, and `bounds` with how many precede each container and the end.

    `words[i]` is the eight bytes from byte `i` on, and `slots` an empty hash table. Returns the
    outcome, and where in the pickle each distinct item first starts and ends.
    """
    keys = np.empty((len(slots) // 2, 2), np.uint64)
    spans = np.empty((len(slots) // 2, 2), np.int64)
    last_slot = np.uint64(len(slots) - 1)
    end = containers = lines = distinct = 0
    while end < len(words) - WORD:
        start, opcode = end, np.uint8(words[end])
        role = opcodes[opcode, 0]
        end += opcodes[opcode, 1]
        if role == SIZED_ITEM:
            end += int(np.uint8(words[start + 1]))
        elif role == SKIP:
            continue
        elif role == CONTAINER and containers < len(bounds) - 1:
            bounds[containers] = lines
            containers += 1
            continue
        elif role != FIXED_ITEM:  # an item of another type, or a container inside a basket
            return UNSUPPORTED, spans

        # Two words tell most items apart. A longer one is hashed whole and compared in place.
        size = end - start
        head, tail = _leading(words[start], size), _leading(words[start + WORD], size - WORD)
        for at in range(start + 2 * WORD, end, WORD):
            tail = _mixed(tail, _leading(words[at], end - at))
        slot = _mixed(_mixed(MIXER, head), tail) & last_slot
        while slots[slot]:
            known = np.uint32(slots[slot] - 1)
            alike = keys[known, 0] == head and keys[known, 1] == tail
            if alike and (size <= 2 * WORD or _same(words, start, spans[known, 0], size)):
                break
            slot = (slot + np.uint64(1)) & last_slot
        if not slots[slot]:
            if distinct == len(keys):
                return CROWDED, spans
            keys[distinct, 0], keys[distinct, 1] = head, tail
            spans[distinct, 0], spans[distinct, 1] = start, end
            slots[slot] = distinct = distinct + 1
        items[lines] = slots[slot] - 1
        lines += 1
    bounds[containers] = lines
    return DONE, spans[:distinct]


@kernel
def _mixed(key: np.uint64, word: np.uint64) -> np.uint64:
    product = (key ^ word) * MIXER
    return product ^ (product >> np.uint64(32))


@kernel
def _leading(word: np.uint64, size: int) -> np.uint64:
    """A word cut to its first `size` bytes."""
    return np.uint64(word & LEADING_BYTES[max(min(size, WORD), 0)])


@inlined
def _same(words: NDArray[np.uint64], start: int, other: int, size: int) -> bool:
    difference = np.uint64(0)
    for at in range(0, size, WORD):
        difference |= _leading(words[start + at] ^ words[other + at], size - at)
    return not difference
