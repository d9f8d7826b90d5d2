"""The daemon on a real Kafka."""

import json
import random
from contextlib import closing
from itertools import islice

import pytest
from kafka import KafkaConsumer, KafkaProducer, TopicPartition

from store.jobs import COUNTING
from tests.daemons import Daemon, cobuy, cobuy_json
from tests.model import brute_force, stored_counts
from tests.servers import wait_until


def produce(kafka, topic, events, partition=None, **config):
    with closing(KafkaProducer(bootstrap_servers=kafka.address, linger_ms=5, **config)) as producer:
        for event in events:
            value = json.dumps(event).encode() if isinstance(event, dict) else event
            producer.send(topic, value, key=b"" if value is None else None, partition=partition)
        producer.flush()


def orders(count, first_id=0):
    rng = random.Random(first_id)
    return [
        {"order_id": first_id + n, "items": rng.sample(list("abcdefghijklmnop"), rng.randint(1, 6))}
        for n in range(count)
    ]


def counts_of(events):
    return brute_force([event["items"] for event in events])


@pytest.fixture
def flags(kafka, topic, redis_url, prefix):
    return {"kafka": kafka.address, "topic": topic, "redis": redis_url, "prefix": prefix}


def test_codecs_duplicates_lines_transactions_and_bad_records(kafka, topic, store, flags):
    events = orders(200)
    for index, codec in enumerate([None, "gzip", "snappy", "lz4", "zstd"]):
        produce(kafka, topic, events[index::5], compression_type=codec)
    lines = [event | {"items": [item]} for event in events[:50] for item in event["items"]]
    produce(kafka, topic, reversed(lines))
    bad = [None, b"\xff\xfe", b"\x00\x00\x00\x00\x01\x02a", b"[" * 9999, b'{"order_id": NaN}']
    bad += [
        b'{"order_id": [], "items": ["a"]}',
        b'{"order_id": 1, "items": ["a"], "timestamp": -5}',
    ]
    too_long = random.Random(0).randbytes(50_000)  # for the dead-letter topic
    produce(kafka, topic, [*bad, too_long], partition=0)
    bad.append(b"")
    with closing(KafkaProducer(bootstrap_servers=kafka.address, transactional_id=topic)) as sender:
        sender.init_transactions()
        for order, end in ((900, sender.commit_transaction), (901, sender.abort_transaction)):
            sender.begin_transaction()
            sender.send(topic, json.dumps({"order_id": order, "items": ["x", "y"]}).encode()).get()
            end()

    kafka.create_topic(f"{topic}-dead", 1, {"max.message.bytes": "20000"})
    with Daemon(**flags, dead_letter_topic=f"{topic}-dead") as daemon:
        health = daemon.settle()
        assert (health["status"], health["orders"], health["rejected"]) == ("ok", 201, len(bad))
        assert stored_counts(store) == counts_of([*events, {"items": "xy"}])
        assert daemon.support("a", "b", "c") == sum({*"abc"} <= {*e["items"]} for e in events)
        assert daemon.process.stop() == 0
        assert {json.loads(line)["level"] for line in daemon.log.splitlines()} <= {
            "info",
            "warning",
        }

    rejects = cobuy_json("rejects", redis=flags["redis"], prefix=flags["prefix"])
    assert all(reject["origin"].startswith(f"{topic}/0@") for reject in rejects)
    assert len(rejects) == len(bad)
    config = {"bootstrap_servers": kafka.address, "auto_offset_reset": "earliest"}
    with KafkaConsumer(f"{topic}-dead", **config) as dead:
        assert {record.value for record in islice(dead, len(bad))} == set(bad)
    with KafkaConsumer(group_id=flags["prefix"], **config) as group:
        ends = group.end_offsets([TopicPartition(topic, number) for number in range(3)])
        assert {place: group.committed(place) for place in ends} == ends


def test_two_daemons_share_the_work_and_one_takes_over_after_a_kill(kafka, topic, store, flags):
    events = orders(6_000)
    with Daemon(**flags) as first, Daemon(**flags) as second:

        def holders():
            return store.redis.hmget(store.key("leases"), list(COUNTING))

        wait_until(lambda: holders().count(holders()[0]) == len(COUNTING) // 2, "an even split")
        produce(kafka, topic, events[:3_000])
        first.wait_until(lambda health: health["orders"], "orders came")
        first.kill()
        produce(kafka, topic, events[2_000:])
        second.settle()
        assert stored_counts(store) == counts_of(events)


def test_gaps_and_a_missing_topic_are_reported_and_reading_goes_on(kafka, topic, store, flags):
    with Daemon(**flags) as daemon:
        produce(kafka, topic, orders(10), partition=0)
        daemon.settle()
        daemon.stop()
        produce(kafka, topic, orders(10, 100), partition=0)
        kafka.delete_records(topic, 0, before=15)
        daemon.start()
        assert "offsets 10 to 14" in str(daemon.wait_for_problem("kafka_gap"))
        assert daemon.settle()["orders"] == 15

        kafka.delete_topic(topic)
        assert daemon.wait_for_problem("topic_missing")["status"] == "degraded"
        kafka.create_topic(topic, 3)
        produce(kafka, topic, orders(30, 200), partition=0)
        daemon.wait_for_problem("made again")
        kafka.add_partitions(topic, 4)
        produce(kafka, topic, orders(5, 300), partition=3)
        assert daemon.settle()["orders"] == 50

        produce(kafka, topic, [b"not json"] * 25)
        daemon.wait_for_problem("all_rejected")


def test_send_publishes_a_file_over_tls_and_sasl_and_the_daemon_reads_it(
    kafka, topic, store, flags, tmp_path
):
    trust = {"kafka_ca_file": kafka.certificates.ca}
    login = {"kafka_username": kafka.username, "kafka_password": kafka.password}
    ways = [
        {"kafka": kafka.mutual_tls_address, "kafka_cert_file": kafka.certificates.cert_with_key},
        {"kafka": kafka.sasl_tls_address, "kafka_sasl": "PLAIN", **login},
        {"kafka": kafka.sasl_tls_address, "kafka_sasl": "SCRAM-SHA-512", **login},
    ]
    file = tmp_path / "orders.csv"
    for number, way in enumerate(ways):
        file.write_text(f"order_id,item_id\n{number},a\n{number},b\n")
        cobuy("send", file, topic=topic, **trust, **way)
    with Daemon(**flags | trust | ways[-1] | {"kafka_sasl": "SCRAM-SHA-256"}) as daemon:
        daemon.settle()
        assert daemon.support("a", "b") == len(ways)

    wrong = trust | ways[-1] | {"kafka_password": "not-the-password"}
    refused = cobuy("send", file, topic=topic, check=False, **wrong)
    assert refused.returncode and len(refused.stderr.splitlines()) == 1
    with Daemon(**flags | wrong) as daemon:
        health = daemon.wait_for_problem("kafka_unreachable")
        assert "not-the-password" not in f"{health}{daemon.log}{refused.stderr}"


def test_ratings_are_not_sent_to_a_daemon_that_expects_another_scale(kafka, topic, tmp_path):
    orders, ratings = tmp_path / "orders.csv", tmp_path / "ratings.csv"
    orders.write_text("order_id,item_id\n1,a\n")
    ratings.write_text("customer_id,item_id,rating\nc7,a,10\n")
    place = {"kafka": kafka.address, "topic": topic}
    cobuy("send", orders, rating_scale="0-10", **place)
    refused = cobuy("send", ratings, rating_scale="0-10", check=False, **place)
    assert refused.returncode and "would misread" in refused.stderr
    assert "Sent 1 " in cobuy("send", ratings, "--rating-scale", "0-10", **place).stdout
