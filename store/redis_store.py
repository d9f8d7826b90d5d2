"""One shop's place in Redis, and the checks made before anything is written there."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import redis

from cobuy.batches import batched
from cobuy.connection import Address, RedisErrors, connect, many_getter
from cobuy.errors import CobuyError
from cobuy.keys import Keys
from store.errors import Conflict

FORMAT = 1
SCAN_PAGE = 500
READ_PAGE = 400


class Store:
    """A client and a shop's key names. Any call may raise `cobuy.connection.RedisErrors`."""

    def __init__(self, url: str, prefix: str = "cobuy") -> None:
        address = Address.parse(url)
        if address.replicas:
            raise CobuyError("replicas=yes is for apps that only read; remove it from --redis")
        self.url = url
        self.address = f"{url.partition(':')[0]}://{address}"  # safe to show
        self.keys = Keys(prefix)
        self.redis = connect(url)
        self.is_cluster = isinstance(self.redis, redis.RedisCluster)

    def key(self, name: str) -> str:
        """A key in the ledger's slot."""
        return self.keys.ledger + name

    def pipeline(self) -> Any:
        return self.redis.pipeline(transaction=False)

    def get_many(self, keys: Sequence[str]) -> list[bytes | None]:
        """Strings from any slots."""
        get = many_getter(self.redis)
        return [value for page in batched(keys, READ_PAGE) for value in get(page)]

    def scan_hash(self, key: str, page_size: int = SCAN_PAGE) -> Iterator[dict[bytes, bytes]]:
        """A hash, page by page. A field that stays is seen at least once."""
        with self.on_one_server(key):
            position = None
            while position != 0:
                position, page = self.redis.hscan(key, position or 0, count=page_size)
                yield page

    @contextmanager
    def on_one_server(self, key: str) -> Iterator[None]:
        """Raise `Conflict` after the block if the key's server restarted or was replaced in it.

        Clients reconnect silently, but a scan means nothing on another server.
        """

        def run_id() -> object:
            node = {"target_nodes": self.redis.get_node_from_key(key)} if self.is_cluster else {}
            return self.redis.info("server", **node).get("run_id")

        before = run_id()
        yield
        if run_id() != before:
            raise Conflict

    def scan_keys(self, stem: str) -> Iterator[str]:
        return (key.decode() for key in self.redis.scan_iter(f"{stem}*", SCAN_PAGE))

    def memory(self) -> list[dict[str, Any]]:
        """INFO MEMORY of each primary, which managed servers allow even where CONFIG is off."""
        return self._info("memory")

    def run_ids(self) -> set[object]:
        """They change when a primary restarts or is replaced."""
        return {node.get("run_id") for node in self._info("server")}

    def check_format(self) -> None:
        found = int(self.redis.get(self.key("format")) or FORMAT)
        if found > FORMAT:
            raise CobuyError(
                f"the shop {self.keys.prefix!r} is stored in format {found}, and this cobuy reads "
                f"up to format {FORMAT}; upgrade cobuy"
            )

    def check_eviction(self) -> None:
        for node in self.memory():
            policy = node.get("maxmemory_policy", "")
            if policy.startswith("allkeys"):
                raise CobuyError(
                    f"Redis's maxmemory-policy is {policy}, which can drop counts silently; "
                    "set maxmemory-policy to noeviction"
                )

    def may_skip_its_journal(self) -> bool:
        """Redis 7 replays scripts' writes as its default user, and skips those it may not make."""
        with suppress(*RedisErrors):  # only an administrator can ask
            info = self.redis.info()
            if info.get("aof_enabled") and str(info["redis_version"]).startswith("7."):
                return bool(self.redis.acl_dryrun("default", "SET", self.key("head"), "") != b"OK")
        return False

    def delete_everything(self) -> None:
        """Only this shop's keys, and not those of a shop whose prefix goes on from this one."""
        keys = self.keys
        lists = (keys.together, keys.similar, keys.rules, keys.customer)
        stems = (*lists, f"{keys.prefix}:_", f"{keys.popular}:", f"{keys.trending}:")
        pipeline = self.pipeline().unlink(keys.popular).unlink(keys.trending)
        for key in self.scan_keys(f"{keys.prefix}:"):
            if key.startswith(stems):
                pipeline.unlink(key)
        pipeline.execute()

    def _info(self, section: str) -> list[dict[str, Any]]:
        if not self.is_cluster:
            return [self.redis.info(section)]
        return [self.redis.info(section, target_nodes=node) for node in self.redis.get_primaries()]
