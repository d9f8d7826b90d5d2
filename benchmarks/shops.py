"""The shops that the daemon is measured on, as Kafka records, and a daemon to feed them to."""

import random
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from itertools import chain
from operator import sub

import msgspec
import psutil
from kafka import KafkaProducer

from benchmarks.harness import data_file
from cobuy.events import Purchase
from cobuy.simulation import SimulatedShop
from consumers.decoding import encode
from consumers.files import FileOptions, Report, read_events
from store.jobs import COUNTING, pending
from store.models import Learning, read_status
from store.positions import read_positions
from store.redis_store import Store
from store.state import Head
from store.table import read_states
from tests.daemons import Daemon
from tests.servers import Kafka, RedisProcess
from tests.servers.process import Server

REAL = {"Complete Journey": "completejourney.csv.gz", "Online Retail": "onlineretail.csv.gz"}
PARTITIONS = 4
SETTLE_SECONDS = 3
POLL_SECONDS = 0.04
PATIENCE_SECONDS = 1_800


@cache
def real_orders(name: str) -> list[bytes]:
    """As `cobuy send` would publish them."""
    events = chain.from_iterable(read_events(data_file(REAL[name]), FileOptions(), Report()))
    return [encode(event) for event in events if isinstance(event, Purchase)]


def item_ids(order: dict) -> list[str]:
    return [line if isinstance(line, str) else line["id"] for line in order["items"]]


def multiplied(records: list[bytes], times: int) -> list[bytes]:
    """Each order and, for more, copies in which half the lines come from another order."""
    orders = list(map(msgspec.json.decode, records))
    picks = random.Random(0)
    more = []
    for order, record in zip(orders, records, strict=True):
        more.append(record)
        for copy in range(1, times):
            items = order["items"][copy % 2 :: 2] + picks.choice(orders)["items"][copy % 2 :: 2]
            changes = {"order_id": f"{order['order_id']}-{copy}", "items": items or order["items"]}
            more.append(msgspec.json.encode(order | changes))
    return more


def simulated_orders(shop: SimulatedShop, orders: int, days: float = 365) -> list[bytes]:
    return list(map(msgspec.json.encode, shop.purchases(orders, days)))


class Backfill(Server):
    """Warm daemons on a new Redis take in a topic that fills at one stroke.

    The records go in as one transaction, and the clock starts at its commit.
    """

    def __init__(self, kafka: Kafka, records: list[bytes], daemons=1, redis=RedisProcess, **flags):
        self.kafka, self.topic = kafka, f"bench-{uuid.uuid4().hex}"
        self._records, self._count, self._flags = records, daemons, flags
        self._make_redis = redis
        self.peak_megabytes = 0.0

    def on_start(self) -> None:
        """Called just before the clock starts."""

    def await_learning(self) -> None:
        """Wait until tuning is done and published, and the counters are folded."""
        store = self.store
        self.wait(lambda: not read_status(store, Learning).is_due(Head.read(store)))
        self.wait(lambda: not pending(store))
        self.wait(self._is_folded)
        self.wait(lambda: not store.redis.xlen(store.key("log")))

    def redis_megabytes(self) -> float:
        return sum(node["used_memory"] for node in self.store.memory()) / 1e6

    def wait(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline
            memory = sum(process.memory_info().rss for each in self.processes for process in each)
            self.peak_megabytes = max(self.peak_megabytes, memory / 1e6)
            time.sleep(POLL_SECONDS)

    def _open(self, stack: ExitStack) -> None:
        self.kafka.create_topic(self.topic, PARTITIONS)
        self.redis = stack.enter_context(self._make_redis())
        self.store = store = Store(self.redis.url)
        flags = {"redis": self.redis.url, "kafka": self.kafka.address, "topic": self.topic}
        flags |= {"group": self.topic, **self._flags}
        self.daemons = [stack.enter_context(Daemon(**flags)) for _ in range(self._count)]
        self.processes = [family(daemon.process.pid) for daemon in self.daemons]
        servers = getattr(self.redis, "nodes", [self.redis])
        redis = [psutil.Process(server.process.pid) for server in servers]
        with self._transaction():
            self.wait(self._are_shared)
            time.sleep(SETTLE_SECONDS)
            before = [cpu_seconds(*each) for each in (redis, *self.processes)]
            self.on_start()
        started = time.perf_counter()
        self.wait(self._is_counted)
        self.counted_seconds = time.perf_counter() - started
        after = [cpu_seconds(*each) for each in (redis, *self.processes)]
        self.redis_cpu, *cpu = map(sub, after, before)
        self.daemon_cpu = sum(cpu)
        self.wait(lambda: not pending(store))
        self.published_seconds = time.perf_counter() - started
        self.total_cpu = self._cpu_once_folded(before[1:])

    def _cpu_once_folded(self, before: list[float]) -> list[float]:
        """By daemon. One with time to spare has folded already, so all are given time for that.

        The background processes are read first, as they now go on to tune.
        """
        background = [cpu_seconds(*children) for _, *children in self.processes]
        self.wait(self._is_folded)
        parts = zip(self.processes, background, before, strict=True)
        return [cpu_seconds(main) + children - was for (main, *_), children, was in parts]

    def _is_folded(self) -> bool:
        return not any(each.changes for each in read_states(self.store, COUNTING.values()))

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        config = {"transaction_timeout_ms": 800_000, "linger_ms": 50, "batch_size": 2**18}
        producer = KafkaProducer(
            bootstrap_servers=self.kafka.address, transactional_id=self.topic, **config
        )
        with closing(producer):
            producer.init_transactions()
            producer.begin_transaction()
            for number, record in enumerate(self._records):
                producer.send(self.topic, record, partition=number % PARTITIONS)
            producer.flush()
            yield
            producer.commit_transaction()

    def _are_shared(self) -> bool:
        holders = set(self.store.redis.hmget(self.store.key("leases"), list(COUNTING)))
        return None not in holders and len(holders) == self._count

    def _is_counted(self) -> bool:
        offsets = sum(at.offset for at in read_positions(self.store, self.topic).values())
        if offsets < len(self._records):
            return False
        head = Head.read(self.store)
        cursors = (state.cursor for state in read_states(self.store, COUNTING.values()))
        return all(cursor == head.cursor for cursor in cursors)


def family(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(*processes: psutil.Process) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)
