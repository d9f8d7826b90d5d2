"""Writing the keys that apps read. Each is replaced whole, and only by its lease's holder."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec import msgpack
from redis.crc import key_slot

from cobuy.batches import by_weight
from store.atomic import BYTES_PER_WRITE, Leased, write
from store.blobs import Blob
from store.redis_store import Store

Publications = Mapping[str, bytes | None]

KEYS_PER_WRITE = 200


def publish(store: Store, deadline: int, publications: Publications) -> None:
    """Set each key, or delete it if its value is None. Raises `Conflict` after the deadline."""
    sizes = {key: len(value or b"") for key, value in publications.items()}
    for keys in by_weight(sizes, sizes.__getitem__, BYTES_PER_WRITE, KEYS_PER_WRITE):
        by_slot: dict[int, dict[str, bytes | None]] = defaultdict(dict)
        for key in keys:
            by_slot[key_slot(key.encode()) if store.is_cluster else 0][key] = publications[key]
        write(store, [Leased(deadline, values) for values in by_slot.values()])


def publish_family(store: Store, deadline: int, family: str, publications: Publications) -> None:
    """Publish a set of keys, and delete those that the family had before and has no longer."""
    members = Blob(store, f"published:{family}")
    stored = members.read()
    before = set(msgpack.decode(stored)) if stored else set()
    if before != publications.keys():
        publish(store, deadline, dict.fromkeys(before - publications.keys()))
        members.write(msgpack.encode(list(publications)))
    publish(store, deadline, publications)
