"""From a filled topic to counters and lists, beside the textbook consumer and a bare reader."""

import json
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import permutations

import msgspec
import psutil
from kafka import KafkaConsumer

from benchmarks.harness import Figure, main
from benchmarks.shops import REAL, Backfill, cpu_seconds, item_ids, real_orders
from consumers.kafka_reader import CONSUMER_CONFIG
from tests.servers import Kafka, KafkaProcess, RedisProcess

TEXTBOOK_SECONDS = 15


def run() -> Iterator[Figure]:
    with KafkaProcess() as kafka:
        for name in REAL:
            records = real_orders(name)
            with Backfill(kafka, records) as backfill:
                backfill.await_learning()
                redis_size, peak = backfill.redis_megabytes(), backfill.peak_megabytes
            rate = len(records) / backfill.counted_seconds
            textbook, textbook_cpu = textbook_rates(kafka, backfill.topic)
            bare = bare_rate(kafka, backfill.topic, len(records))
            per_cpu = len(records) / (backfill.daemon_cpu + backfill.redis_cpu)
            yield Figure(
                f"Ingest, {name}: Kafka to counters and profiles",
                f"{rate:,.0f} orders/s",
                f"textbook consumer {textbook:,.0f}",
                f"{rate / textbook:.0f}x",
            )
            yield Figure(
                "The same per CPU-second, Redis included",
                f"{per_cpu:,.0f} orders",
                f"textbook consumer {textbook_cpu:,.0f}",
                f"{per_cpu / textbook_cpu:.0f}x",
            )
            yield Figure(
                "The same beside polling and decoding alone",
                f"{rate:,.0f} orders/s",
                f"{bare:,.0f}",
                f"{rate / bare:.0%}",
            )
            yield Figure("Until all its lists are published", f"{backfill.published_seconds:.1f} s")
            yield Figure("Redis memory, everything included", f"{redis_size:.0f} MB")
            yield Figure("Daemon memory at its peak, tuning included", f"{peak:,.0f} MB")


def reader(kafka: Kafka, topic: str) -> KafkaConsumer:
    config = CONSUMER_CONFIG | {"auto_offset_reset": "earliest"}
    return KafkaConsumer(topic, bootstrap_servers=kafka.address, **config)


def textbook_rates(kafka: Kafka, topic: str) -> tuple[float, float]:
    """Orders a second and a CPU-second, for one pipeline of HINCRBY an order."""
    with RedisProcess() as server, closing(reader(kafka, topic)) as consumer:
        next(consumer)
        processes = psutil.Process(), psutil.Process(server.process.pid)
        started, cpu, orders = time.perf_counter(), cpu_seconds(*processes), 0
        while time.perf_counter() < started + TEXTBOOK_SECONDS:
            order = json.loads(next(consumer).value)
            items = set(item_ids(order))
            pipeline = server.client.pipeline(transaction=False).sadd("orders", order["order_id"])
            for item in items:
                pipeline.hincrby("items", item)
            for item, other in permutations(items, 2):
                pipeline.hincrby(f"pairs:{item}", other)
            pipeline.execute()
            orders += 1
        return orders / (time.perf_counter() - started), orders / (cpu_seconds(*processes) - cpu)


def bare_rate(kafka: Kafka, topic: str, orders: int) -> float:
    with closing(reader(kafka, topic)) as consumer:
        next(consumer)
        started, read = time.perf_counter(), 0
        while read < orders * 0.9:
            for records in consumer.poll(100).values():
                read += len([msgspec.json.decode(record.value) for record in records])
        return read / (time.perf_counter() - started)


if __name__ == "__main__":
    main(run)
