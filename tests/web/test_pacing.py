import asyncio

import httpx
import pytest

from consumers.decoding import Decoder
from daemon.intake import Intake
from daemon.settings import Settings
from daemon.stand_in import await_lists
from daemon.web import pacing
from daemon.web.app import create_app
from daemon.web.parts import Parts
from store import counters
from store.state import Head

BATCH = 200


def orders(first, count=BATCH):
    return [{"order_id": n, "items": ["tea"]} for n in range(first, first + count)]


@pytest.fixture
def post(store, monkeypatch):
    """Posts to an app with no worker, where one uncounted batch is far behind."""
    monkeypatch.setattr(counters, "MOST_UNCOUNTED", BATCH - 1)
    parts = Parts(store, Settings(), Decoder(), Intake(store), doctor=None, worker=None, pulse=None)
    transport = httpx.ASGITransport(create_app(parts, "127.0.0.1"))
    client = httpx.AsyncClient(transport=transport, base_url="http://localhost")
    return lambda events: client.post("/v1/events", json=events)


def test_a_bulk_sender_is_turned_away_while_a_live_order_is_stored(post, store, monkeypatch):
    monkeypatch.setattr(pacing, "PATIENCE_SECONDS", 0.1)
    assert asyncio.run(post(orders(0))).json()["stored"] == BATCH
    refused = asyncio.run(post(orders(BATCH)))
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
    assert asyncio.run(post(orders(BATCH, count=1))).json()["stored"] == 1
    assert Head.read(store).orders == BATCH + 1


def test_a_bulk_sender_goes_on_once_counting_has_caught_up(post, store, monkeypatch):
    monkeypatch.setattr(pacing, "PATIENCE_SECONDS", 300)

    async def send_twice():
        await post(orders(0))
        second = asyncio.create_task(post(orders(BATCH)))
        await asyncio.wait([second], timeout=0.2)
        assert Head.read(store).orders == BATCH
        await asyncio.to_thread(await_lists, store, Settings())
        return await second

    assert asyncio.run(send_twice()).json()["stored"] == BATCH
