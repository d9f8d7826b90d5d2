"""A reader's copy of the item ids, the stock and the categories.

Threads share it without a lock: each change is one assignment of a finished value.
"""

from collections.abc import Callable, Collection

import numpy as np

from cobuy.keys import ID_END, IDS_PER_PAGE, Keys
from cobuy.serving.plans import Plan, read_each

Found = dict[str, bytes | None]
NOTHING = memoryview(b"")


class Versioned:
    """A value per item number, read again only when its version has changed."""

    def __init__(self, key: str, version_key: str, parse: Callable[[bytes], memoryview]) -> None:
        # What a request should fetch along with its cards: the value too, until there is a copy.
        self.needs = [version_key, key]
        self._key, self._version_key, self._parse = key, version_key, parse
        self._copy: tuple[object, memoryview] = (None, NOTHING)

    def current(self, epoch: str, found: Found) -> Plan[memoryview]:
        """The column, given what was `found` under `needs`. It may lack the newest items."""
        stamp, column = self._copy
        if stamp == (epoch, found[self._version_key]):
            return column
        if self._key in found:
            version, packed = found[self._version_key], found[self._key]
        else:
            version, packed = yield [self._version_key, self._key]
        column = self._parse(packed or b"")
        self._copy = (epoch, version), column
        self.needs = [self._version_key]
        return column


class Shelf:
    def __init__(self, keys: Keys) -> None:
        self.hidden = Versioned(keys.hidden, keys.hidden_version, _bits)
        self.categories = Versioned(keys.categories, keys.categories_version, _checksums)
        self._stem = keys.item_ids
        self._ids: tuple[str, dict[int, list[str]]] = ("", {})

    def ids(self, epoch: str, numbers: Collection[int]) -> Plan[list[str]]:
        """The id of each item, or "" if the store no longer has one."""
        known_epoch, pages = self._ids
        if known_epoch != epoch:
            _, pages = self._ids = epoch, {}
        try:  # nearly always, the pages are here already
            return [pages[number // IDS_PER_PAGE][number % IDS_PER_PAGE] for number in numbers]
        except LookupError:
            places = [divmod(number, IDS_PER_PAGE) for number in numbers]
        stale = list({page for page, line in places if line >= len(pages.get(page, ()))})
        values = yield from read_each(self._stem, [str(page) for page in stale])
        for page, packed in zip(stale, values, strict=True):
            pages[page] = [name.decode() for name in (packed or b"").split(ID_END)[:-1]]
        return [pages[page][line] if line < len(pages[page]) else "" for page, line in places]


def _bits(packed: bytes) -> memoryview:
    return np.unpackbits(np.frombuffer(packed, np.uint8)).data


def _checksums(packed: bytes) -> memoryview:
    """They end in a 0, which stands for all later numbers."""
    return np.append(np.frombuffer(packed, "<u4"), np.uint32(0)).data
