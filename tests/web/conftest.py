"""Daemons take seconds to start, so tests share them. A test that writes uses ids of its own."""

import pytest

from consumers.webhooks import VENDORS
from tests.daemons import Daemon
from tests.servers import RedisProcess
from tests.web.samples import EVENTS, READ_TOKEN, SECRET, WRITE_TOKEN, bearer


@pytest.fixture(scope="session")
def shop(redis_url):
    """On loopback with no token, and every webhook route open."""
    secrets = {f"{vendor}_secret": SECRET for vendor in VENDORS}
    with Daemon(redis=redis_url, prefix="web", **secrets) as daemon:
        daemon.post(*EVENTS)
        daemon.wait_until(lambda health: health["rules"] and not health["pending"], "it had rules")
        yield daemon


@pytest.fixture(scope="session")
def guarded(redis_url):
    """With both tokens, and expecting Shopify's format."""
    tokens = {"read_token": READ_TOKEN, "write_token": WRITE_TOKEN, "shopify_secret": SECRET}
    with Daemon(redis=redis_url, prefix="guarded", event_format="shopify", **tokens) as daemon:
        posted = daemon.http.post("/dashboard/events", json=EVENTS, headers=bearer(WRITE_TOKEN))
        posted.raise_for_status()
        daemon.settle()
        yield daemon


@pytest.fixture(scope="session")
def demo():
    with RedisProcess() as redis, Daemon(command="demo", redis=redis.url) as daemon:
        daemon.redis_url = redis.url
        daemon.wait_until(lambda health: health["rules"], "it had rules")
        yield daemon
