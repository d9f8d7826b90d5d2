"""Several daemons, several Redis nodes, and what a backfill does to readers."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from benchmarks.harness import Figure, main
from benchmarks.shops import Backfill, real_orders
from tests.servers import KafkaProcess, RedisCluster

SLOW_MILLISECONDS = 10
READER = """
import select, sys, time, redis
client, seconds = redis.Redis.from_url(sys.argv[1]), []
while not select.select([sys.stdin], [], [], 0.002)[0]:
    started = time.perf_counter()
    client.get("cobuy:popular")
    seconds.append(time.perf_counter() - started)
print(sorted(seconds)[len(seconds) * 99 // 100])
"""


class WatchedBackfill(Backfill):
    """With a reader in a process of its own, which reports its 99th percentile when told to."""

    def on_start(self) -> None:
        self.redis.client.slowlog_reset()
        self.redis.client.config_set("slowlog-log-slower-than", 1_000)
        self.redis.client.config_set("slowlog-max-len", 100_000)
        self.reader = start_reader(self.redis.url)


def run() -> Iterator[Figure]:
    records = real_orders("Complete Journey")
    with KafkaProcess() as kafka:
        with WatchedBackfill(kafka, records) as shop:
            yield from readers(shop)
        cost = {}
        for daemons in (1, 2, 4):
            with Backfill(kafka, records, daemons) as shop:
                cost[daemons] = sum(shop.total_cpu) / len(records)
                shares = ", ".join(f"{cpu / sum(shop.total_cpu):.0%}" for cpu in shop.total_cpu)
            yield Figure(
                f"Daemon CPU per order, published and folded, {daemons} at work ({shares})",
                f"{cost[daemons] * 1e6:.0f} µs",
                f"one daemon {cost[1] * 1e6:.0f} µs",
                f"{cost[daemons] / cost[1]:.2f}x",
            )
        with Backfill(kafka, records, redis=RedisCluster) as shop:
            shop.await_learning()
            ledger = shop.redis.owner(shop.store.key("head"))
            sizes = [
                f"{node.client.info('memory')['used_memory'] / 1e6:.0f} MB"
                + " (with the ledger)" * (node is ledger)
                for node in shop.redis.primaries
            ]
            yield Figure("Redis memory on three Cluster nodes", ", ".join(sizes))
            yield Figure("Until all lists are published on them", f"{shop.published_seconds:.1f} s")


def readers(shop: WatchedBackfill) -> Iterator[Figure]:
    during = float(shop.reader.communicate("stop")[0])
    logged = shop.redis.client.slowlog_get(-1)
    slow = [entry for entry in logged if entry["duration"] > SLOW_MILLISECONDS * 1000]
    longest = max(entry["duration"] for entry in logged) / 1000
    shop.daemons[0].stop()
    with busy_cores(2):
        reader = start_reader(shop.redis.url)
        time.sleep(shop.published_seconds)
        beside = float(reader.communicate("stop")[0])
    yield Figure(
        "Redis commands during a backfill with mining",
        f"longest {longest:.1f} ms; {len(slow)} over {SLOW_MILLISECONDS} ms",
    )
    yield Figure(
        "GET p99 during that backfill",
        f"{during * 1000:.2f} ms",
        f"with both cores busy otherwise {beside * 1000:.2f} ms",
        f"{during / beside:.1f}x",
    )


def start_reader(url: str) -> subprocess.Popen:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-c", READER, url], text=True, **pipes)


@contextmanager
def busy_cores(count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            spinner = subprocess.Popen([sys.executable, "-c", "for _ in range(10**10): pass"])
            stack.enter_context(spinner)
            stack.callback(spinner.kill)
        yield


if __name__ == "__main__":
    main(run)
