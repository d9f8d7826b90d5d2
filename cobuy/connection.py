"""One URL for every kind of Redis: a single server, a Cluster, or a group behind Sentinel.

    redis://[user:password@]host:port/db        rediss:// for TLS; any node of a Cluster will do
    redis+sentinel://[user:password@]host:port[,host:port]/master-name[/db]

The query takes redis-py's options, `sentinel_username` and `sentinel_password`, and
`replicas=yes` for a client that only reads.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

import hiredis
import redis
import redis.asyncio
from redis.cluster import LoadBalancingStrategy
from redis.connection import parse_url

from cobuy.errors import InvalidArgument

SENTINEL = "+sentinel"
DEFAULTS = {"protocol": 2, "socket_timeout": 5, "socket_connect_timeout": 2}
RedisErrors = (redis.RedisError, redis.exceptions.RedisClusterException)


def connect(url: str, **options: Any) -> Any:
    """A client for the URL. Asks the server what kind it is, so it may raise `RedisErrors`."""
    address = Address.parse(url)
    client = address.client(redis, options)
    if address.master or b"cluster" not in client.execute_command("HELLO")[:10]:
        return client
    client.close()
    return address.cluster_client(redis, options)


async def connect_async(url: str, **options: Any) -> Any:
    """Like `connect`, for asyncio."""
    address = Address.parse(url)
    client = address.client(redis.asyncio, options)
    if address.master or b"cluster" not in (await client.execute_command("HELLO"))[:10]:
        return client
    await client.aclose()
    return address.cluster_client(redis.asyncio, options)


def many_getter(client: Any) -> Any:
    """The client's MGET for keys in any slots, which a Cluster has under another name."""
    return getattr(client, "mget_nonatomic", client.mget)


class _Packer:
    """redis-py's own packer looks at each argument in Python first, and a write has thousands."""

    def pack(self, name: str | bytes, *arguments: Any) -> list[bytes]:
        return [hiredis.pack_command((*name.split(), *arguments))]


@dataclass(frozen=True, repr=False)
class Address:
    """A parsed URL. As text it is the hosts alone, so it is safe to log."""

    hosts: list[tuple[str, int]]
    master: str
    tls: bool
    replicas: bool
    sentinel_login: dict[str, str]
    options: dict[str, Any]

    @classmethod
    def parse(cls, url: str) -> "Address":
        try:
            return cls._parse(url)
        except ValueError:
            # The parser's own message can quote a piece of the password.
            raise InvalidArgument(
                "redis",
                "must be a URL like redis://[user:password@]host:6379, with any of / ? # @ in the "
                "password percent-encoded",
            ) from None

    @classmethod
    def _parse(cls, url: str) -> "Address":
        parts = urlsplit(url)
        scheme = parts.scheme.removesuffix(SENTINEL)
        if scheme not in ("redis", "rediss") or "@" in parts.path + parts.fragment:
            raise ValueError
        login, at, hosts = parts.netloc.rpartition("@")
        master, db = "", parts.path.strip("/")
        if scheme != parts.scheme:
            master, _, db = db.partition("/")
            if not master:
                raise ValueError
        plain_url = f"redis://{login}{at}/{db}?{parts.query}"
        options = parse_url(plain_url)  # type: ignore[no-untyped-call]
        options.pop("protocol", None)  # replies are read in the shapes of RESP2
        servers = [urlsplit(f"//{host}") for host in hosts.split(",")]
        usual_port = 26379 if master else 6379
        return cls(
            hosts=[(each.hostname or "localhost", each.port or usual_port) for each in servers],
            master=master,
            tls=scheme == "rediss",
            replicas=options.pop("replicas", "no").lower() in ("yes", "true", "1"),
            sentinel_login={
                name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")
            },
            options=options,
        )

    def __str__(self) -> str:
        return ",".join(f"{host}:{port}" for host, port in self.hosts)

    def client(self, library: ModuleType, overrides: dict[str, Any]) -> Any:
        options = DEFAULTS | overrides | self.options
        packer = {"command_packer": _Packer()} if library is redis else {}
        if not self.master:
            return library.Redis.from_url(self._first_url(), **options, **packer)
        options["ssl"] = self.tls
        to_sentinels = options | self.sentinel_login | {"db": 0, "retry": None}
        sentinel = library.Sentinel(self.hosts, sentinel_kwargs=to_sentinels)
        return (sentinel.slave_for if self.replicas else sentinel.master_for)(
            self.master, **options, **packer
        )

    def cluster_client(self, library: ModuleType, overrides: dict[str, Any]) -> Any:
        options = DEFAULTS | overrides | self.options
        options.pop("db", None)
        if self.replicas:
            options["load_balancing_strategy"] = LoadBalancingStrategy.ROUND_ROBIN_REPLICAS
        return library.RedisCluster.from_url(self._first_url(), **options)

    def _first_url(self) -> str:
        host, port = self.hosts[0]
        host = f"[{host}]" if ":" in host else host
        return f"{'rediss' if self.tls else 'redis'}://{host}:{port}"
