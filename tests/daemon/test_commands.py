"""The commands, as a user runs them."""

import json
import os
import re
import subprocess
import sys

import pytest
import redis

from daemon.private_redis import PrivateRedis
from store.backup import back_up
from store.redis_store import Store
from tests.daemons import Daemon, cobuy, cobuy_json
from tests.servers import HOST, free_port, wait_until

ORDERS = "order_id,customer_id,item_id\n" + "".join(
    f"{order},c{order % 2},{item}\n"
    for order, basket in enumerate(["125", "123", "24", "23", "124", "13", "23", "13", "1235"])
    for item in basket
)
CATALOGUE = "item_id,name,category\n1,Green tea,tea\n2,Kettle,pots\n3,Black tea,tea\n5,Mint tea,\n"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "orders.csv").write_text(ORDERS)
    (folder / "items.csv").write_text(CATALOGUE)
    return folder / "orders.csv", folder / "items.csv"


@pytest.fixture(scope="module")
def shop(files, redis_url):
    place = {"redis": redis_url, "prefix": "commands"}
    cobuy("import", *files, "--min-count", 2, "--min-confidence", 0.7, **place)
    return place


def test_an_import_is_published_when_it_returns(shop):
    status = cobuy_json("status", **shop)
    assert (status["orders"], status["pending"], status["rules"]) == (9, 0, 6)
    assert len(cobuy_json("rules", **shop)) == 6
    assert len(cobuy_json("rules", "--itemsets", "--min-count", 2, **shop)) == 13
    assert cobuy("support", 1, 2, 5, **shop).stdout == "2\n"
    assert "Kettle" in cobuy("recommend", "together", 4, **shop).stdout
    assert cobuy_json("recommend", "cart", 1, 5, "--customer", "c0", **shop)["items"][0]["reason"]
    assert cobuy_json("classify", **shop)["assignments"][0]["category"] == "tea"
    assert not cobuy_json("tune", **shop)["adopted"]


def test_a_backup_moves_a_shop_whole_to_a_cluster(shop, cluster_url, prefix, tmp_path):
    backup, target = tmp_path / "shop.backup", {"redis": cluster_url, "prefix": prefix}
    cobuy("backup", backup, **shop)
    (tmp_path / "cut").write_bytes(backup.read_bytes()[:-9])
    assert "not a whole" in cobuy("restore", tmp_path / "cut", check=False, **target).stderr
    cobuy("restore", backup, **target)
    for question in (["rules"], ["recommend", "similar", 1], ["recommend", "customer", "c1"]):
        assert cobuy_json(*question, **target) == cobuy_json(*question, **shop)
    assert cobuy_json("verify", **target)["ok"]
    assert "not empty" in cobuy("restore", backup, check=False, **target).stderr


@pytest.mark.parametrize("command", ["backup old.backup", "forget c0", "verify", "rebuild"])
def test_nothing_seems_to_succeed_in_a_mistyped_shop(shop, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old.backup").write_text("precious")
    result = cobuy(*command.split(), check=False, **shop | {"prefix": "comands"})
    assert "is empty" in result.stderr
    assert bool(result.returncode) == (command not in ("verify", "rebuild"))  # those do no harm
    assert (tmp_path / "old.backup").read_text() == "precious"


def test_a_backup_that_fails_leaves_the_folder_as_it_was(shop, tmp_path, monkeypatch):
    pipe, old = tmp_path / "pipe", tmp_path / "old"
    os.mkfifo(pipe)
    old.write_text("precious")
    assert "ordinary file" in cobuy("backup", pipe, check=False, **shop).stderr

    def fill_disk(_):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", fill_disk)
    with pytest.raises(OSError):
        back_up(Store(shop["redis"], shop["prefix"]), old)
    assert set(tmp_path.iterdir()) == {pipe, old}
    assert pipe.is_fifo() and old.read_text() == "precious"


def test_settings_given_to_an_import_apply_even_with_no_new_orders(files, store):
    place = {"redis": store.url, "prefix": store.keys.prefix}

    def similar_after(*flags):
        cobuy("import", files[0], *flags, **place)
        return store.redis.get(store.keys.similar + "1")

    jaccard = similar_after("--similarity", "jaccard")
    assert similar_after() == jaccard
    assert similar_after("--similarity", "cosine") != jaccard
    trimmed = cobuy("import", files[0], "--max-orders", 4, **place)
    assert "has 4 orders" in trimmed.stdout and "newest 4 orders" in trimmed.stderr


def test_commands_find_the_private_redis_of_a_daemon_which_keeps_its_data(files, tmp_path):
    place = {"data_dir": tmp_path / "my shop"}
    with Daemon(**place) as daemon:
        client = redis.Redis.from_url(re.search(r"redis://[\d.:]+", daemon.log)[0])
        assert client.config_get("bind") == {"bind": HOST}
        assert "daemon is running" in cobuy("restore", files[0], check=False, **place).stderr
        assert cobuy_json("import", files[0], **place)["stored"] == 9
        assert "Ignoring --max-orders" in cobuy("import", files[0], max_orders=4, **place).stderr
        assert cobuy_json("import", files[0], **place)["stored"] == 0
        cobuy("forget", "c0", **place)
        assert client.exists("cobuy:customer:c0", "cobuy:customer:c1") == 1
        assert cobuy_json("item", 2, "--block", **place)["blocked"]
        assert "2" not in json.loads(client.get("cobuy:together:1"))["items"]
        cobuy("rebuild", **place)
        assert cobuy_json("status", **place)["status"] == "ok"
        assert daemon.process.stop() == 0
    with pytest.raises(redis.ConnectionError):
        client.ping()
    assert cobuy_json("status", **place)["orders"] == 9


def test_an_erased_customer_is_gone_from_the_private_redis_and_its_files(tmp_path):
    folder, orders, customer = tmp_path / "shop", tmp_path / "orders.csv", "Zq8xW3kV"
    folder.mkdir(mode=0o755)
    orders.write_text(ORDERS.replace("c0", customer))

    def on_disk():
        return b"".join(file.read_bytes() for file in folder.glob("appendonlydir/*"))

    with PrivateRedis(folder) as private, redis.Redis.from_url(private.url) as client:
        client.config_set("rdbcompression", "no")
        cobuy("import", orders, data_dir=folder)
        assert customer.encode() in on_disk()
        warnings = cobuy("forget", customer, "mistyped", data_dir=folder).stderr
    assert "no profile of 'mistyped'" in warnings and customer not in warnings
    assert customer.encode() not in on_disk()
    assert not (folder / "appendonlydir").stat().st_mode & 0o077
    assert cobuy_json("status", data_dir=folder)["orders"] == 9


def test_a_mistyped_item_is_pointed_out(shop):
    assert "has not seen the item '44'" in cobuy("item", 44, **shop).stderr
    assert not cobuy("item", 4, **shop).stderr


def test_the_demo_is_labelled_changes_and_leaves_real_orders_alone(shop, files):
    with Daemon(command="demo", rate=100, **shop) as demo:
        first = demo.wait_until(lambda health: health["rules"], "there were rules")
        assert first["simulated"]
        demo.wait_until(lambda health: health["orders"] > first["orders"], "orders came")
        wait_until(lambda: "Bought together" in demo.log)
        inside = shop | {"prefix": "commands-demo"}
        assert "demo is running" in cobuy("import", files[0], check=False, **inside).stderr
        assert demo.process.stop() == 0
    assert cobuy_json("status", **shop)["orders"] == 9
    assert not redis.Redis.from_url(shop["redis"]).keys("commands-demo:*")


def test_a_flag_beats_a_variable_which_beats_the_file(shop, tmp_path):
    config = tmp_path / "cobuy.toml"
    config.write_text(f'redis = "{shop["redis"]}"\nprefix = "commands"\n')
    assert cobuy_json("status", config=config)["orders"] == 9
    assert cobuy_json("status", config=config, prefix="other")["orders"] == 0
    assert (
        cobuy_json("status", "--prefix", "commands", config=config, prefix="other")["orders"] == 9
    )
    config.write_text('prefx = "commands"')
    assert "did you mean prefix" in cobuy("status", config=config, check=False).stderr


def test_the_file_names_one_shop_from_any_directory(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop/cobuy.toml").write_text('data_dir = "data"')
    monkeypatch.chdir(tmp_path)
    cobuy("status", config="shop/cobuy.toml")
    assert (tmp_path / "shop/data").is_dir() and not (tmp_path / "data").exists()


@pytest.mark.parametrize("setting", [{"event_format": "shopify"}, {"mapping": "order_id=ref"}])
def test_nothing_is_sent_that_a_daemon_with_the_same_settings_would_misread(files, setting):
    result = cobuy("send", files[0], kafka=f"{HOST}:{free_port()}", check=False, **setting)
    assert result.returncode and "would misread" in result.stderr


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("window_days = true", "--window-days"),
        ("min_support = nan", "--min-support"),
        ("max_orders = 2.5", "--max-orders"),
        ('mapping = "order_id=ref"\nkafka_tls = false\ndata_dir = 3', "--listen"),
    ],
)
def test_the_file_is_checked_as_flags_are(shop, tmp_path, line, complaint):
    config = tmp_path / "cobuy.toml"
    config.write_text(line)
    assert complaint in cobuy("run", config=config, listen="nowhere", check=False, **shop).stderr


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["status", "--redis", f"redis://:hidden@{HOST}:{free_port()}"], "check --redis"),
        (["status", "--redis", "redis://:hid/den@localhost"], "percent-encoded"),
        (["status", "--prefix", "a{b}"], "prefix must be"),
        (["run", "--listen", "8480"], "HOST:PORT"),
        (["recommend"], "together, similar"),
        (["recommend", "popular", "--only-new"], "does not take --only-new"),
        (["recommend", "together"], "one item"),
        (["recommend", "popular", "-n", 0], "n must be"),
        (["item", "\udcff", "--block"], "valid Unicode"),
        (["import", "missing.csv"], "does not exist"),
    ],
)
def test_a_failure_is_one_line_with_a_remedy(shop, arguments, remedy):
    result = cobuy(*arguments, check=False, **shop)
    (line,) = result.stderr.splitlines()
    assert result.returncode and remedy in line and "hid" not in line


def test_quick_commands_load_nothing_slow():
    modules = "daemon.cli, daemon.commands.inspect, daemon.commands.recommend"
    code = f"import sys, {modules}; print(*{{name.partition('.')[0] for name in sys.modules}})"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "scipy", "polars", "kafka", "fastapi", "rich"} & set(loaded)
