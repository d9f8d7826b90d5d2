"""Holds bulk senders back while counting or expiry is far behind, like Kafka and `import`."""

import asyncio
import time

from fastapi import HTTPException
from starlette.concurrency import run_in_threadpool

from store.counters import is_far_behind
from store.redis_store import Store

# A request this small is a live order, whose sender may have no way to wait or to try again.
SMALL_BYTES = 4_096
POLL_SECONDS = 0.05
PATIENCE_SECONDS = 10.0
RETRY_SECONDS = 5


async def keep_pace(store: Store, body: bytes) -> None:
    """Return once there is room for the body's events, or raise a 503. No thread waits."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while len(body) > SMALL_BYTES and await run_in_threadpool(is_far_behind, store):
        if time.monotonic() > deadline:
            problem = "the daemon is far behind, so nothing was stored; send this again later"
            raise HTTPException(503, problem, {"Retry-After": str(RETRY_SECONDS)})
        await asyncio.sleep(POLL_SECONDS)
