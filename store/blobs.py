"""Large values: compressed, moved in pages so that no command runs long, and replaced whole."""

import zlib

from cobuy.batches import batched
from store.atomic import BYTES_PER_WRITE, Guarded, nonce, write
from store.redis_store import Store

ABANDONED_SECONDS = 600


class Blob:
    def __init__(self, store: Store, name: str) -> None:
        self._store = store
        self._key = store.key(f"blob:{name}")

    def version(self) -> bytes:
        """Differs after every write; empty before the first."""
        return self._store.redis.get(self._key) or b""

    def read(self) -> bytes | None:
        version = self.version()
        while version:
            count = int(version.partition(b"/")[0])
            pages = [self._store.redis.hget(self._pages(version), page) for page in range(count)]
            if None not in pages:
                return zlib.decompress(b"".join(pages))
            if version == (version := self.version()):
                break
        return None

    def write(self, value: bytes) -> None:
        """Raises `Conflict` if someone else wrote meanwhile."""
        pages = list(batched(memoryview(zlib.compress(value, level=1)), BYTES_PER_WRITE))
        before, after = self.version(), f"{len(pages)}/{nonce()}".encode()
        for index, page in enumerate(pages):
            pipeline = self._store.pipeline()
            pipeline.hset(self._pages(after), index, page)
            pipeline.expire(self._pages(after), ABANDONED_SECONDS)
            pipeline.execute()
        swap = [("PERSIST", self._pages(after)), ("UNLINK", self._pages(before))]
        write(self._store, [Guarded(self._key, before, after, swap)])

    def _pages(self, version: bytes) -> str:
        return f"{self._key}:{version.decode()}"
