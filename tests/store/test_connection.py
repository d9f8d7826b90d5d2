import asyncio

import pytest

from cobuy import AsyncRecommender, CobuyError, Recommender
from cobuy.events import Purchase
from daemon.settings import Settings
from daemon.stand_in import StandIn
from store.ledger import Ledger
from store.redis_store import Store
from store.state import Head
from tests.servers import RedisCluster, RedisProcess, RedisSentinel, wait_until


@pytest.mark.parametrize(
    "make", [lambda: RedisCluster(replicas=1), RedisSentinel], ids=["cluster", "sentinel"]
)
def test_apps_can_read_from_replicas_alone(make):
    async def ask(url):
        async with AsyncRecommender(url) as shop:
            return await shop.cart(["a"])

    with make() as group:
        store, url = Store(group.url), f"{group.url}?replicas=yes"
        Ledger(store).record([Purchase("1", 0, ["a", "b"])])
        with StandIn(store, Settings()) as stand_in:
            stand_in.await_lists()
        wait_until(lambda: Recommender(url).together("a"), "the replicas to catch up")
        primaries = getattr(group, "primaries", None) or [group.primary]
        for node in primaries:
            node.client.execute_command("ACL", "SETUSER", "default", "-get", "-mget")
        assert Recommender(url).cart(["a"])[0].id == asyncio.run(ask(url))[0].id == "b"
        with pytest.raises(CobuyError, match="only read"):
            Store(url)


@pytest.mark.parametrize("default_user", ["off", "off ~* +@all"])
def test_a_redis_that_would_lose_the_shop_at_a_restart_is_recognised(default_user):
    with RedisProcess(users={"default": default_user}) as server:
        Ledger(Store(server.url)).record([Purchase("1", 0, ["a", "b"])])
        server.restart()
        store = Store(server.url)
        assert Head.read(store).orders == 1 or store.may_skip_its_journal()
        assert default_user == "off" or not store.may_skip_its_journal()


def test_a_url_may_ask_for_another_protocol():
    with RedisProcess() as server:
        store = Store(f"{server.url}?protocol=3")
        Ledger(store).record([Purchase("1", 0, ["a", "b"])])
        assert Head.read(store).orders == 1
