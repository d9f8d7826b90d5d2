import time
from contextlib import closing

from kafka.coordinator.assignors.range import RangePartitionAssignor

from consumers.decoding import Decoder
from consumers.kafka_clients import Brokers
from consumers.kafka_reader import POLL_MILLISECONDS, KafkaReader
from store.ledger import Ledger
from store.positions import read_positions
from tests.servers import wait_until


def test_a_rebalance_that_outlasts_a_poll_is_finished(kafka, topic, store, monkeypatch):
    assign = RangePartitionAssignor.assign

    def assign_slowly_once(_, *arguments):
        monkeypatch.undo()
        time.sleep(1.5 * POLL_MILLISECONDS / 1000)
        return assign(*arguments)

    def reads(partitions):
        reader.step()
        return len(read_positions(store, topic)) == partitions

    brokers = Brokers(kafka.address, topic)
    with closing(KafkaReader(store, Ledger(store).record, brokers, topic, Decoder())) as reader:
        wait_until(lambda: reads(3))
        monkeypatch.setattr(RangePartitionAssignor, "assign", assign_slowly_once)
        kafka.add_partitions(topic, 4)
        wait_until(lambda: reads(4), seconds=20)
