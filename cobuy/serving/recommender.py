"""Recommendations for apps. They need only Redis, so they go on while the daemon is down."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Iterable
from functools import partial
from typing import Any, Generic, Self, TypeVar, Unpack

from cobuy.connection import connect, connect_async, many_getter
from cobuy.errors import InvalidArgument
from cobuy.keys import Keys
from cobuy.serving.context import Task
from cobuy.serving.engine import Engine
from cobuy.serving.plans import Fields, Need, Plan, Values, run, run_async
from cobuy.serving.request import (
    DEFAULT_RESULTS,
    MAX_CART,
    Id,
    Method,
    Options,
    Recommendation,
    checked_id,
    checked_ids,
    checked_method,
    request_of,
)

Answer = TypeVar("Answer")
Results = list[Recommendation]


class Questions(ABC, Generic[Answer]):
    """What can be asked. Every call takes `n` and these keywords:

    - `exclude`: ids to leave out;
    - `category`: only items of this category;
    - `segment`: fill up with this segment's best sellers, not the whole shop's;
    - `explain`: add each result's `reason` and `name`.

    Items that are out of stock or blocked never come back. An unknown item or customer gets best
    sellers. A bad argument raises `InvalidArgument`; a failure of Redis raises `RedisError`.
    """

    def __init__(self, prefix: str) -> None:
        self._engine = Engine(Keys(prefix))

    def together(
        self,
        item: Id,
        n: int = DEFAULT_RESULTS,
        *,
        method: Method = "blend",
        **options: Unpack[Options],
    ) -> Answer:
        """What is often bought with the item."""
        request = request_of(n, [checked_id("item", item)], **options)
        return self._run(self._engine.answer("together", request, checked_method(method)))

    def similar(self, item: Id, n: int = DEFAULT_RESULTS, **options: Unpack[Options]) -> Answer:
        """The item's nearest neighbours."""
        request = request_of(n, [checked_id("item", item)], **options)
        return self._run(self._engine.answer("similar", request))

    def cart(
        self,
        items: Iterable[Id],
        n: int = DEFAULT_RESULTS,
        *,
        customer: Id | None = None,
        method: Method = "blend",
        **options: Unpack[Options],
    ) -> Answer:
        """What the cart still lacks. Its own items never come back."""
        request = request_of(n, checked_ids("items", items, MAX_CART), customer, **options)
        return self._run(self._engine.answer("cart", request, checked_method(method)))

    def for_customer(
        self,
        customer: Id,
        n: int = DEFAULT_RESULTS,
        *,
        only_new: bool = False,
        method: Method = "blend",
        **options: Unpack[Options],
    ) -> Answer:
        """What the customer is likely to buy next; `only_new` leaves out all they have bought."""
        request = request_of(n, [], checked_id("customer", customer), **options)
        task: Task = "only_new" if only_new else "customer"
        return self._run(self._engine.answer(task, request, checked_method(method)))

    def buy_again(
        self, customer: Id, n: int = DEFAULT_RESULTS, **options: Unpack[Options]
    ) -> Answer:
        """The customer's past purchases, likeliest first. A short history gives a short list."""
        request = request_of(n, [], checked_id("customer", customer), **options)
        return self._run(self._engine.answer("buy_again", request))

    def popular(self, n: int = DEFAULT_RESULTS, **options: Unpack[Options]) -> Answer:
        """The best sellers of the last weeks."""
        return self._run(self._engine.answer("popular", request_of(n, [], **options)))

    def trending(self, n: int = DEFAULT_RESULTS, **options: Unpack[Options]) -> Answer:
        """The items that sell faster than they used to."""
        return self._run(self._engine.answer("trending", request_of(n, [], **options)))

    @abstractmethod
    def _run(self, plan: Plan[Results]) -> Answer: ...


class Recommender(Questions[Results]):
    """Takes a Redis URL or a redis-py client. One instance serves any number of threads."""

    def __init__(self, url_or_client: Any, prefix: str = "cobuy") -> None:
        super().__init__(prefix)
        self._owns_client = isinstance(url_or_client, str)
        self._client = connect(url_or_client) if self._owns_client else url_or_client
        self._fetch: Callable[[Need], Values] = _fetcher(self._client)
        if self._owns_client and hasattr(self._client, "connection_pool"):  # a cluster has none
            self._fetch = partial(_fetch_from_pool, self._client.connection_pool)

    def close(self) -> None:
        """Close the connections, unless the client was handed in."""
        if self._owns_client:
            self._client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, plan: Plan[Results]) -> Results:
        return run(plan, self._fetch)


class AsyncRecommender(Questions[Coroutine[Any, Any, Results]]):
    """`Recommender` for asyncio: await each call. It connects on first use."""

    def __init__(self, url_or_client: Any, prefix: str = "cobuy") -> None:
        super().__init__(prefix)
        self._url = url_or_client if isinstance(url_or_client, str) else ""
        self._client = None if self._url else url_or_client
        self._send = None if self._url else _fetcher(url_or_client)
        self._connecting = asyncio.Lock()

    async def aclose(self) -> None:
        """Close the connections, unless the client was handed in."""
        if self._url and self._client is not None:
            await self._client.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def _run(self, plan: Plan[Results]) -> Coroutine[Any, Any, Results]:
        return run_async(plan, self._fetch)

    async def _fetch(self, need: Need) -> Values:
        if self._send is None:
            async with self._connecting:
                if self._send is None:
                    self._client = await connect_async(self._url)
                    self._send = _fetcher(self._client)
        values: Values = await self._send(need)
        return values


def _fetcher(client: Any) -> Callable[[Need], Any]:
    """Sends what a plan needs. With an asyncio client, the reply is to be awaited."""
    if not hasattr(client, "get_encoder") or client.get_encoder().decode_responses:
        raise InvalidArgument(
            "url_or_client", "must be a Redis URL or client, without decode_responses"
        )
    get_many = many_getter(client)
    return lambda need: client.hmget(*need) if isinstance(need, Fields) else get_many(need)


def _fetch_from_pool(pool: Any, need: Need) -> Values:
    """Skips the client's retries and hooks, which `connect` doesn't set and which take longer
    than scoring a list. A connection that fails drops itself, and the pool opens another."""
    command = ("HMGET", need.key, *need.names) if isinstance(need, Fields) else ("MGET", *need)
    connection = pool.get_connection()
    try:
        connection.send_command(*command)
        values: Values = connection.read_response()
    finally:
        pool.release(connection)
    return values
