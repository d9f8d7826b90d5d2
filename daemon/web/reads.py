"""The server's reads from Redis, shared between the requests that wait at the same time."""

import asyncio
from collections import deque
from typing import Any

import redis.asyncio

from cobuy.connection import Address, many_getter
from cobuy.serving.plans import Values
from store.redis_store import Store

KEYS_PER_READ = 500  # no other client of Redis waits long for so many
LONE_READS = 16  # far below the connections that redis-py's pool allows


class SharedReads:
    """Stands in for the client of `AsyncRecommender`.

    One MGET is under way at a time, and the keys that are asked for meanwhile form the next. A lone
    request waits for nobody, and any number of them need only a few connections.
    """

    def __init__(self, store: Store) -> None:
        address = Address.parse(store.url)
        client = (address.cluster_client if store.is_cluster else address.client)(redis.asyncio, {})
        self._client = client
        self._get_many = many_getter(client)
        self._waiting: deque[tuple[list[str], asyncio.Future[Values]]] = deque()
        self._reader: asyncio.Task[None] | None = None
        self._turns = asyncio.Semaphore(LONE_READS)
        self.get_encoder = client.get_encoder
        self.aclose = client.aclose

    async def get(self, key: str) -> Any:
        async with self._turns:
            return await self._client.get(key)

    async def hmget(self, key: str, fields: list[str]) -> Any:
        async with self._turns:
            return await self._client.hmget(key, fields)

    def mget(self, keys: list[str]) -> asyncio.Future[Values]:
        reply: asyncio.Future[Values] = asyncio.get_running_loop().create_future()
        self._waiting.append((keys, reply))
        if not self._reader or self._reader.done():
            self._reader = asyncio.create_task(self._read_all())
        return reply

    async def _read_all(self) -> None:
        while self._waiting:
            batch = []
            wanted: dict[str, None] = {}
            while self._waiting and len(wanted) < KEYS_PER_READ:
                batch.append(self._waiting.popleft())
                wanted.update(dict.fromkeys(batch[-1][0]))
            try:
                found = dict(zip(wanted, await self._get_many(list(wanted)), strict=True))
            except Exception as error:
                self._waiting.extend(batch)
                self._fail_all(error)
                return
            for keys, reply in batch:
                if not reply.cancelled():
                    reply.set_result([found[key] for key in keys])

    def _fail_all(self, error: Exception) -> None:
        """Also those next in line, or each batch would sit out a time-out of its own."""
        while self._waiting:
            _, reply = self._waiting.popleft()
            if not reply.cancelled():
                reply.set_exception(error)
