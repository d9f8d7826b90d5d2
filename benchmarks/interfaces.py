"""Every command as a whole process, and bulk HTTP, on a tiny shop and on real ones."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import msgspec

from benchmarks.harness import Figure, best_of, data_file, main
from benchmarks.shops import REAL, item_ids, real_orders, simulated_orders
from cobuy.batches import batched
from cobuy.simulation import SimulatedShop
from tests.daemons import Daemon, cobuy
from tests.servers import Kafka, KafkaProcess, RedisProcess

ORDERS_PER_POST = 1_000


def run() -> Iterator[Figure]:
    with KafkaProcess() as kafka, tempfile.TemporaryDirectory() as name:
        folder, tiny = Path(name), simulated_orders(SimulatedShop(seed=7), 200)
        (folder / "tiny.jsonl").write_bytes(b"\n".join(tiny))
        shops = [(folder / "tiny.jsonl", tiny)]
        shops += [(data_file(file), real_orders(name)) for name, file in reversed(REAL.items())]
        timings = [dict(timed(kafka, folder, *shop)) for shop in shops]
    for what in timings[0]:
        yield Figure(what, *(f"{seconds[what]:.2f} s" for seconds in timings))


def timed(
    kafka: Kafka, folder: Path, file: Path, records: list[bytes]
) -> Iterator[tuple[str, float]]:
    orders = map(msgspec.json.decode, records)
    order = next(each for each in orders if "customer_id" in each and len(each["items"]) > 2)
    items = item_ids(order)[:3]
    topic, backup = f"send-{file.name}", folder / "shop.backup"
    kafka.create_topic(topic)

    with RedisProcess() as redis:

        def command(what: str, *arguments: object, **settings: str) -> tuple[str, float]:
            return once(what, partial(cobuy, *arguments, redis=redis.url, **settings))

        yield command("`send`", "send", file, kafka=kafka.address, topic=topic)
        yield command("`mine`, choosing its thresholds", "mine", file)
        yield command("`evaluate`", "evaluate", file)
        yield command("`import`, with no daemon, until tuned and published", "import", file)
        with Daemon(redis=redis.url) as daemon:
            daemon.settle()
            yield command("`import` again, beside a daemon", "import", file)
            yield command("`status`", "status")
            yield command("`rules`", "rules")
            yield command("`support` of two items", "support", *items[:2])
            yield command("`support` of three, from the ledger if rare", "support", *items)
            yield command("`recommend cart`", "recommend", "cart", *items)
            yield command("`item --block`, until out of every list", "item", items[0], "--block")
            yield command("`forget`", "forget", order["customer_id"])
            yield command("`verify`", "verify")
            yield command("`rebuild`", "rebuild")
            yield command("`backup`", "backup", backup)
    with RedisProcess() as redis:
        yield command("`restore`, until tuned and published", "restore", backup)
    with RedisProcess() as redis, Daemon(redis=redis.url) as daemon:
        yield once("`POST /v1/events`: all orders, until stored", partial(post, daemon, records))


def once(what: str, work: Callable[[], object]) -> tuple[str, float]:
    return what, best_of(1, work)


def post(daemon: Daemon, records: list[bytes]) -> None:
    for some in batched(records, ORDERS_PER_POST):
        daemon.http.post("/v1/events", content=b"[" + b",".join(some) + b"]").raise_for_status()


if __name__ == "__main__":
    main(run)
