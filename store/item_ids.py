"""The ids behind item numbers, stored in append-only pages."""

import zlib
from itertools import groupby

from cobuy.batches import batched
from cobuy.errors import CobuyError
from cobuy.keys import ID_END, IDS_PER_PAGE
from cobuy.orders import ItemNumbers
from store.atomic import Command
from store.errors import Conflict
from store.redis_store import Store
from store.state import Head

PAGES_AT_ONCE = 200

_DAMAGED = "some of the shop's item ids were deleted or changed in Redis; restore a backup"


class ItemIds:
    """A copy of the stored ids, to which a writer adds new ones. Not thread-safe."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._clear()

    def sync(self, head: Head) -> ItemNumbers:
        """Hold exactly the ids of `head`. The checksum notices a Redis that lost writes."""
        self.numbers.truncate(self._count)
        if not self._extend_to(head):
            self._clear()
            if not self._extend_to(head):
                raise Conflict if Head.read(self._store) != head else CobuyError(_DAMAGED)
        return self.numbers

    def additions(self) -> tuple[list[Command], int]:
        """The commands that store the ids added since `sync`, and the checksum after them."""
        commands: list[Command] = []
        crc, ids = self._crc, self.numbers.ids
        for page, numbers in groupby(range(self._count, len(ids)), lambda n: n // IDS_PER_PAGE):
            added = b"".join(ids[number].encode() + ID_END for number in numbers)
            commands.append(("APPEND", f"{self._store.keys.item_ids}{page}", added))
            crc = zlib.crc32(added, crc)
        return commands, crc

    def confirm(self, head: Head) -> None:
        self._count, self._crc = head.item_ids, head.item_ids_crc

    def _clear(self) -> None:
        self.numbers = ItemNumbers()
        self._count = self._crc = 0

    def _extend_to(self, head: Head) -> bool:
        if head.item_ids > self._count:
            first_page, known = divmod(self._count, IDS_PER_PAGE)
            pages = range(first_page, -(-head.item_ids // IDS_PER_PAGE))
            stored = b""
            for some in batched(pages, PAGES_AT_ONCE):
                found = self._store.redis.mget([f"{self._store.keys.item_ids}{n}" for n in some])
                stored += b"".join(filter(None, found))
            added = stored.split(ID_END)[known:-1][: head.item_ids - self._count]
            self.numbers.extend(list(map(bytes.decode, added)))
            self._crc = zlib.crc32(ID_END.join([*added, b""]), self._crc)
            self._count = len(self.numbers)
        return (self._count, self._crc) == (head.item_ids, head.item_ids_crc)
