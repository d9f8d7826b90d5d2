"""Several daemons, several Redis nodes, and what a backfill does to readers."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from benchmarks.harness import Figure, main
from benchmarks.shops import Backfill, real_orders
from tests.servers import Kafka, KafkaProcess, RedisCluster

ROUNDS = 3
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


class LoggedBackfill(Backfill):
    def on_start(self) -> None:
        self.redis.client.slowlog_reset()
        self.redis.client.config_set("slowlog-log-slower-than", 1_000)
        self.redis.client.config_set("slowlog-max-len", 100_000)


class ReadBackfill(LoggedBackfill):
    """With a reader in a process of its own, which reports its 99th percentile when told to."""

    def on_start(self) -> None:
        super().on_start()
        self.reader = start_reader(self.redis.url)


class FavouredBackfill(LoggedBackfill):
    """The daemon keeps off the core that Redis runs on, as if they were on two machines."""

    def on_start(self) -> None:
        super().on_start()
        first, *others = os.sched_getaffinity(0)
        os.sched_setaffinity(self.redis.process.pid, [first])
        for thread in (each for process in self.processes[0] for each in process.threads()):
            os.sched_setaffinity(thread.id, others)


def run() -> Iterator[Figure]:
    records = real_orders("Complete Journey")
    with KafkaProcess() as kafka:
        with ReadBackfill(kafka, records) as shop:
            yield from readers(shop)
        with FavouredBackfill(kafka, records) as shop:
            yield slow_commands(shop, "Redis commands with a core for Redis alone")
        yield from cpu_per_order(kafka, records)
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


def cpu_per_order(kafka: Kafka, records: list[bytes]) -> Iterator[Figure]:
    runs = {daemons: [] for daemons in (1, 2, 4)}
    for _ in range(ROUNDS):
        for daemons, results in runs.items():
            with Backfill(kafka, records, daemons) as shop:
                results.append(shop.total_cpu)
    middle = {daemons: sorted(results, key=sum)[ROUNDS // 2] for daemons, results in runs.items()}
    for daemons, cpu in middle.items():
        shares = ", ".join(f"{seconds / sum(cpu):.0%}" for seconds in cpu)
        yield Figure(
            f"Daemon CPU per order, published and folded, {daemons} at work ({shares})",
            f"{sum(cpu) / len(records) * 1e6:.0f} µs",
            "one daemon",
            f"{sum(cpu) / sum(middle[1]):.2f}x",
        )


def slow_commands(shop: Backfill, what: str) -> Figure:
    logged = [entry["duration"] / 1000 for entry in shop.redis.client.slowlog_get(-1)]
    slow = sum(milliseconds > SLOW_MILLISECONDS for milliseconds in logged)
    return Figure(what, f"longest {max(logged):.1f} ms; {slow} over {SLOW_MILLISECONDS} ms")


def readers(shop: ReadBackfill) -> Iterator[Figure]:
    during = float(shop.reader.communicate("stop")[0])
    yield slow_commands(shop, "Redis commands during a backfill with mining")
    shop.daemons[0].stop()
    with busy_cores(2):
        reader = start_reader(shop.redis.url)
        time.sleep(shop.published_seconds)
        beside = float(reader.communicate("stop")[0])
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
