"""Moves a topic's records into the ledger. The ledger's positions rule; Kafka's only inform."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from typing import Any

from kafka import (
    ConsumerRebalanceListener,
    KafkaConsumer,
    OffsetAndMetadata,
    TopicPartition,
    errors,
)

from cobuy.batches import by_weight
from cobuy.events import Event, Reject
from consumers.dead_letters import DeadLetters
from consumers.decoding import Decoder, Rejected
from consumers.kafka_clients import Brokers, Probe, Topic
from consumers.values import now
from store.ledger import RECORDS_PER_WRITE
from store.positions import Advance, Misplaced, Position, read_positions
from store.redis_store import Store

Record = Callable[[Sequence[Event], Sequence[Reject], Advance, str], object]

POLL_MILLISECONDS = 500
GATHER_SECONDS = 0.03  # a steady stream is cheaper in a few larger writes than in many small
CHECK_SECONDS = 2.0
BYTES_PER_WRITE = 150_000
CONSUMER_CONFIG = {
    "enable_auto_commit": False,
    "isolation_level": "read_committed",
    "auto_offset_reset": "none",
    # A poll takes all that was fetched. A partition with records left over is not in the next
    # fetch, which then waits for the quiet ones and holds the busy one up.
    "fetch_max_bytes": 1_000_000,
    "max_poll_records": 200_000,
    "session_timeout_ms": 6_000,  # the least that brokers allow by default
    "heartbeat_interval_ms": 1_000,
    "metadata_max_age_ms": 5_000,  # how soon added partitions are noticed
    "metrics_enabled": False,
}


class KafkaReader:
    """`step` may raise `KafkaTrouble` or Redis's errors, and is then safe to call again."""

    def __init__(
        self,
        store: Store,
        record: Record,
        brokers: Brokers,
        group: str,
        decoder: Decoder,
        dead_letter_topic: str | None = None,
    ) -> None:
        self._store = store
        self._record = record
        self._brokers = brokers
        self._group = group
        self._decoder = decoder
        self._dead_letters = DeadLetters(brokers, dead_letter_topic)
        self._probe = Probe(brokers)
        self._consumer: KafkaConsumer | None = None
        self._positions: dict[int, Position] = {}  # of the partitions being read, as stored
        self._committed: dict[TopicPartition, OffsetAndMetadata] = {}
        self._next_check = 0.0

    def step(self) -> None:
        with self._brokers.explained():
            try:
                self._step()
            except errors.OffsetOutOfRangeError as error:
                self._positions.clear()
                self._rewind_truncated(error.args[0])
            except (Misplaced, errors.IllegalStateError):  # the partition went to someone else
                self._positions.clear()
            except Exception:
                self._positions.clear()  # polled records may not have been stored
                raise

    def close(self) -> None:
        if self._consumer:
            with suppress(errors.KafkaError):
                self._consumer.commit(self._offsets(), timeout_ms=1_000)
            self._consumer.close(autocommit=False, timeout_ms=1_000)
        self._probe.close()
        self._dead_letters.close()

    def _step(self) -> None:
        consumer = self._consumer or self._subscribe()
        if self._pauser.has_fired():
            self._positions.clear()
        assigned = {each.partition for each in consumer.assignment()}
        if assigned != self._positions.keys() or time.monotonic() > self._next_check:
            self._align(consumer, self._probe.topic())
        started = time.monotonic()
        polled = consumer.poll(POLL_MILLISECONDS)
        # Transaction markers move a position with no record to show for it.
        reached = {place: consumer.position(place, timeout_ms=0) for place in self._offsets()}
        if self._pauser.has_fired():
            self._positions.clear()
            return
        arrived, size = list(chain(*polled.values())), attrgetter("serialized_value_size")
        for records in by_weight(arrived, size, BYTES_PER_WRITE, RECORDS_PER_WRITE):
            self._store_records(records, {each.partition: each.offset + 1 for each in records})
        moved = {
            place.partition: end
            for place, end in reached.items()
            if end and end > self._positions[place.partition].offset
        }
        if moved:
            self._store_records([], moved)
        if polled:
            time.sleep(max(started + GATHER_SECONDS - time.monotonic(), 0))

    def _subscribe(self) -> KafkaConsumer:
        self._probe.topic()
        consumer = KafkaConsumer(**self._brokers.config(), **CONSUMER_CONFIG, group_id=self._group)
        # kafka-python 3.0 takes this option, but does not hand it on to where it is used.
        consumer._cluster.config["allow_auto_create_topics"] = False
        self._consumer, self._pauser = consumer, _Pauser(consumer)
        consumer.subscribe([self._brokers.topic], listener=self._pauser)
        return consumer

    def _align(self, consumer: KafkaConsumer, topic: Topic) -> None:
        """Seek wherever the stored position is not the expected one, as after a failover."""
        stored = read_positions(self._store, self._brokers.topic)
        for place in consumer.assignment():
            partition, before = place.partition, stored.get(place.partition)
            if partition not in topic.starts:
                continue
            offset, gap = topic.resume_at(partition, before)
            position = Position(topic.id, offset)
            if before is None and offset and consumer.committed(place, timeout_ms=5_000):
                gap = f"Redis lost its position, and Kafka has deleted the offsets below {offset}"
            if position != before:
                self._move(partition, before, position, gap)
            if position != self._positions.get(partition):
                consumer.seek(place, offset)
                consumer.resume(place)
                self._positions[partition] = position
        if self._offsets() != self._committed:
            self._committed = self._offsets()
            consumer.commit_async(self._committed)
        self._next_check = time.monotonic() + CHECK_SECONDS

    def _rewind_truncated(self, wanted: dict[TopicPartition, int]) -> None:
        """A partition that ends before the stored position has lost records, or is a new one."""
        topic, stored = self._probe.topic(), read_positions(self._store, self._brokers.topic)
        for partition in (place.partition for place in wanted):
            before = stored.get(partition)
            if before and before.topic_id == topic.id and before.offset > topic.ends[partition]:
                gap = f"the partition now ends before offset {before.offset}, so it is read again"
                self._move(partition, before, Position(topic.id, topic.starts[partition]), gap)

    def _move(self, partition: int, before: Position | None, after: Position, gap: str) -> None:
        name = self._brokers.topic
        gap = gap and f"{name}/{partition}: {gap}"
        self._record([], [], Advance(name, {partition: before}, {partition: after}, gap), "")

    def _store_records(self, records: Sequence[Any], ends: dict[int, int]) -> None:
        """Store the records, and move their partitions' positions to the given ends."""
        topic, present = self._brokers.topic, now()
        events: list[Event] = []
        rejected = []
        for record in records:
            received = record.timestamp if 0 < record.timestamp < present else present
            try:
                events += self._decoder.decode(record.value, received)
            except Rejected as error:
                origin = f"{topic}/{record.partition}@{record.offset}"
                rejected.append((record, Reject(error.reason, error.detail, origin, present)))
        self._dead_letters.send(rejected)
        before = {partition: self._positions[partition] for partition in ends}
        after = {number: Position(before[number].topic_id, end) for number, end in ends.items()}
        self._record(
            events, [reject for _, reject in rejected], Advance(topic, before, after), topic
        )
        self._positions |= after

    def _offsets(self) -> dict[TopicPartition, OffsetAndMetadata]:
        return {
            TopicPartition(self._brokers.topic, partition): OffsetAndMetadata(at.offset, "", -1)
            for partition, at in self._positions.items()
        }


class _Pauser(ConsumerRebalanceListener):  # type: ignore[misc]
    """Holds new partitions until they are aligned. It runs on the client's IO thread."""

    def __init__(self, consumer: KafkaConsumer) -> None:
        self._consumer = consumer
        self._fired = self._seen = 0

    def has_fired(self) -> bool:
        """Whether there was a rebalance since the last call."""
        seen, self._seen = self._seen, self._fired
        return seen != self._seen

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        # If new partitions caused the rebalance and a poll ends in its second half, kafka-python
        # 3.0 forgets to finish it and never reads again. A rejoin that was asked for, it finishes.
        self._consumer._coordinator.request_rejoin()
        self._fired += 1

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        for place in assigned:
            self._consumer.seek(place, 0)
            self._consumer.pause(place)
        self._fired += 1
