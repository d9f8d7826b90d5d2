"""What keeps several workers from harming each other's work."""

from random import Random

import pytest

from cobuy.counting.pairs import pair_changes
from cobuy.simulation import SimulatedShop
from store import table as tables
from store.atomic import BYTES_PER_WRITE, write
from store.blobs import Blob
from store.errors import Conflict
from store.jobs import COUNTING, Shard
from store.leases import Leases
from store.publishing import publish, publish_family
from store.redis_store import Store
from store.table import Table
from store.views import folded
from tests.servers import RedisCluster, wait_until

SHARD = Shard("pairs", 0)


def test_jobs_divide_evenly_and_are_never_held_twice(any_store):
    members = [Leases(any_store, "test", list("abcdef")) for _ in range(3)]

    def are_even():
        for member in members:
            member.renew()
        held = [job for member in members for job in member.current.jobs]
        assert len(held) == len(set(held))
        return all(len(member.current.jobs) == 2 for member in members)

    wait_until(are_even)
    for member in members[1:]:
        member.release()
    wait_until(lambda: members[0].renew() or len(members[0].current.jobs) == 6)


def test_a_worker_past_its_lease_publishes_nothing(any_store):
    leases, key = Leases(any_store, "test", ["job"]), any_store.keys.popular
    leases.renew()
    publish(any_store, leases.current.deadline, {key: b"new"})
    with pytest.raises(Conflict):
        publish(any_store, leases.current.deadline - 10_000, {key: b"stale"})
    assert any_store.redis.get(key) == b"new"


def test_a_family_loses_the_keys_that_it_no_longer_has(any_store):
    one, other, never = any_store.keys.rules + "1", any_store.keys.rules + "2", 2**60
    publish_family(any_store, never, "rules", {one: b"1", other: b"2"})
    publish_family(any_store, never, "rules", {other: b"3"})
    assert (any_store.redis.get(one), any_store.redis.get(other)) == (None, b"3")


def test_a_write_sent_twice_counts_once_and_a_stale_one_not_at_all(any_store):
    changes = pair_changes(SimulatedShop().history(20).orders)
    owner, sleeper = Table(any_store, SHARD), Table(any_store, SHARD)
    (added,) = owner.add("1-1", changes, {})
    write(any_store, [added, added])
    with pytest.raises(Conflict):
        write(any_store, sleeper.add("1-1", changes, {}))
    assert Table.read(any_store, SHARD) == ("1-1", changes)


@pytest.mark.parametrize("earlier", [0, 2])
def test_a_batch_that_is_cut_short_counts_for_nothing(store, monkeypatch, earlier):
    monkeypatch.setattr(tables, "BYTES_PER_WRITE", 300)
    changes = pair_changes(SimulatedShop(items=40).history(30).orders)
    for step in range(earlier):
        write(store, Table(store, SHARD).add(f"{step + 1}-1", changes, {}))
    before = Table.read(store, SHARD)

    *sent, _ = Table(store, SHARD).add("9-1", changes, {})
    assert len(sent) > 1
    write(store, sent)
    assert Table.read(store, SHARD) == before

    write(store, Table(store, SHARD).add("9-1", changes, {}))
    expected = {key: run * (earlier + 1) for key, run in changes.items()}
    assert Table.read(store, SHARD) == ("9-1", expected)


def test_rows_are_whole_at_every_step_of_a_fold_that_changes_owner(store, monkeypatch):
    monkeypatch.setattr(tables, "ROWS_PER_READ", 7)
    monkeypatch.setattr(tables, "BYTES_PER_WRITE", 300)
    shop, expected = SimulatedShop(items=40), {}
    for step in range(1, 15):
        table = Table(store, SHARD)
        changes = pair_changes(shop.history(10).orders)
        write(store, table.add(f"{step}-1", changes, {}))
        table.fold_some()
        expected |= {key: expected.get(key, b"") + run for key, run in changes.items()}
        assert folded(Table.read(store, SHARD)[1]) == folded(expected)
    while table.state.changes:
        table.fold_some()
    assert Table.read(store, SHARD)[1] == folded(expected)


def test_a_blob_is_replaced_whole_and_leaves_no_pages_behind(any_store):
    blob = Blob(any_store, "test")
    assert blob.read() is None
    for value in (Random(0).randbytes(2 * BYTES_PER_WRITE), b"short"):
        blob.write(value)
        assert blob.read() == value
    assert len(list(any_store.scan_keys(any_store.keys.prefix))) == 2


def test_shards_spread_evenly_over_a_cluster():
    with RedisCluster() as cluster:
        store = Store(cluster.url)
        pairs = [Table(store, shard) for shard in COUNTING.values() if shard.view == "pairs"]
        owners = [cluster.owner(table.rows_key) for table in pairs]
        assert all(4 <= owners.count(node) <= 6 for node in cluster.primaries)
