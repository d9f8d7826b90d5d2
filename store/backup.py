"""A whole shop as one file. Views are left out, since the ledger rebuilds them.

The file is gzipped. It holds MessagePack frames, each behind its length: a `Header`, then `Page`s.
"""

import gzip
import hashlib
import os
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

import msgspec
from msgspec import Struct, msgpack

from cobuy.batches import batched
from cobuy.errors import CobuyError
from store.atomic import spread
from store.blobs import Blob
from store.books import BOOKS
from store.draft import Draft
from store.ledger import RECORDS_PER_WRITE, Ledger
from store.models import BLEND
from store.policy import policy_key
from store.redis_store import FORMAT, Store
from store.snapshot import Snapshot
from store.state import Head

LENGTH_BYTES = 4
HASHES = ("positions", "rejects:by-reason")


class Header(Struct):
    format: int
    item_ids: list[str]
    hashes: dict[str, dict[bytes, bytes]]
    rejects: list[bytes]
    policy: bytes | None
    blend: bytes | None


class Page(Struct):
    book: str
    records: dict[str, bytes]


def back_up(store: Store, path: Path) -> int:
    """Write the file, whole or not at all, and return how many records it holds."""
    if not path.parent.is_dir() or (path.exists() and not path.is_file()):
        raise CobuyError(f"can't write {path}; name an ordinary file in a folder that exists")
    # Positions come first: should they lag the records, Kafka only repeats a few.
    hashes = {name: store.redis.hgetall(store.key(name)) for name in HASHES}
    rejects = store.redis.lrange(store.key("rejects"), 0, -1)
    snapshot = Snapshot.take(store, BOOKS.values())
    policy, blend = store.redis.get(policy_key(store)), Blob(store, BLEND).read()
    pages = [
        Page(book, {key.decode(): record for key, record in some if record})
        for book, records in snapshot.records.items()
        for some in batched(list(records.items()), RECORDS_PER_WRITE // 2)
    ]
    header = Header(FORMAT, snapshot.item_ids, hashes, rejects, policy, blend)
    with _replacing(path) as raw, gzip.open(raw, "wb", compresslevel=3) as file:
        for frame in map(msgpack.encode, (header, *pages)):
            file.write(len(frame).to_bytes(LENGTH_BYTES) + frame)
    return sum(len(page.records) for page in pages)


def restore(store: Store, path: Path) -> int:
    """Load a backup into an empty shop, or finish loading it. Returns the number of records."""
    header, pages = _read(path)
    with path.open("rb") as file:
        identity = hashlib.file_digest(file, "sha256").digest()
    marker = store.key("restoring")
    if Head.read(store).item_ids and store.redis.get(marker) != identity:
        raise CobuyError(f"the shop {store.keys.prefix!r} is not empty; give another --prefix")
    store.redis.set(marker, identity)
    if header.policy:
        store.redis.set(policy_key(store), header.policy)
    if header.blend:
        Blob(store, BLEND).write(header.blend)
    ledger = Ledger(store)
    for numbers in batched(range(len(header.item_ids)), 10 * RECORDS_PER_WRITE):
        ledger.edit(partial(_add_ids, header.item_ids, numbers))
    for page in pages:
        ledger.edit(partial(_add_page, page))
    ledger.edit(partial(_finish, store, header))
    return sum(len(page.records) for page in pages)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read. It takes the path's place if the block ends well."""
    with NamedTemporaryFile(dir=path.parent, prefix=f"{path.name}.", delete=False) as file:
        unfinished = Path(file.name)
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            unfinished.replace(path)
        finally:
            unfinished.unlink(missing_ok=True)


def _read(path: Path) -> tuple[Header, list[Page]]:
    try:
        with gzip.open(path) as file:
            lengths = iter(partial(file.read, LENGTH_BYTES), b"")
            frames = (file.read(int.from_bytes(length)) for length in lengths)
            header = msgpack.decode(next(frames, b""), type=Header)
            if header.format > FORMAT:
                raise CobuyError(f"{path} is of format {header.format}; upgrade cobuy to read it")
            return header, [msgpack.decode(frame, type=Page) for frame in frames]
    except (gzip.BadGzipFile, EOFError, zlib.error, msgspec.DecodeError):
        raise CobuyError(f"{path} is not a whole cobuy backup; nothing was changed") from None


def _add_ids(item_ids: list[str], numbers: Sequence[int], draft: Draft) -> None:
    if any(draft.books.numbers[item_ids[number]] != number for number in numbers):
        raise CobuyError("something else writes to this shop; stop it, and give another --prefix")


def _add_page(page: Page, draft: Draft) -> None:
    book = BOOKS[page.book]
    draft.load({book.name: page.records})
    for key, record in page.records.items():
        draft.records(book)[key] = book.decoder.decode(record)


def _finish(store: Store, header: Header, draft: Draft) -> None:
    for name, fields in header.hashes.items():
        draft.commands += spread("HSET", store.key(name), list(chain(*fields.items())))
    draft.commands += spread("RPUSH", store.key("rejects"), header.rejects)
    draft.commands.append(("DEL", store.key("restoring")))
