import gzip
import json
import random
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from cobuy.errors import CobuyError
from cobuy.events import MAX_ORDER_ITEMS, Purchase
from cobuy.orders import history_of
from consumers.files import FileOptions, Report, read_events, read_history
from consumers.files.baskets import OPENING_LINES
from daemon.commands.file_options import show_report, with_file_options

NAMED = [["whole milk", "tea, green"], ["bread"], ["bread", "whole milk", "jam"]]
ORDER = {"order_id": "1", "items": ["A\u2028B"], "timestamp": 5}
PURCHASE = Purchase("1", 5000, ["A\u2028B"])


def orders_in(history):
    """Each order as plain values. Orders dated by the moment of reading get the same time."""
    orders, long_ago = history.orders, 10**12
    return sorted(
        (
            sorted(history.item_ids[item] for item in orders.baskets.take([n]).items),
            min(int(orders.times[n]), long_ago),
            [*orders.customers.names, ""][orders.customers.codes[n]],
            [*orders.segments.names, ""][orders.segments.codes[n]],
        )
        for n in range(len(orders))
    )


def messy_table(seed):
    pick = random.Random(seed).choice
    rows = [
        [
            pick(["", " 1", *map(str, range(25))]),
            pick(["", "", "c1", "c2", "a@example.com"]),
            pick(["", "A", " A", '"B,\nb"', *"CDEFG"]),
            pick(["", "1", "2", "0", "-1", "x"]),
            pick(["", "1999-01-01", "1999-01-02 10:00", "bad"]),
            pick(["", "uk", "fr"]),
            pick(["cancelled", *["paid"] * 20]),
        ]
        for _ in range(80)
    ]
    lines = map(",".join, sorted(rows) if seed % 2 else rows)
    return "order,customer,item,quantity,date,segment,order status\n" + "\n".join(lines)


@pytest.mark.parametrize("seed", range(8))
def test_a_tables_history_is_what_its_events_merge_into(seed, read, write, report, monkeypatch):
    path = write(messy_table(seed))
    expected = orders_in(history_of(read(path)))
    assert len(expected) > 5
    for block_length in (1 << 20, 700):
        monkeypatch.setattr("consumers.files.tables.BLOCK_LENGTH", block_length)
        history, fast_report = read_history(path)
        assert orders_in(history) == expected
        assert fast_report == report
    assert orders_in(history_of(read(path))) == expected


def test_a_large_file_comes_in_batches_with_each_order_whole(write, monkeypatch):
    monkeypatch.setattr("consumers.files.tables.BLOCK_LENGTH", 500)
    monkeypatch.setattr("consumers.files.BATCH_EVENTS", 10)
    path = write("order,item\n" + "".join(f"{n // 7},{n}\n" for n in range(700)))
    report, seen = Report(), []
    batches = read_events(path, FileOptions(), report, lambda *step: seen.append(step))
    events = next(batches)
    assert report.taken["order lines"] < 700
    events += [event for batch in batches for event in batch]
    assert [len(event.items) for event in events] == [7] * 100
    assert seen[-1] == (path.stat().st_size,) * 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.dat", '"whole milk" "tea, green"\nbread\nbread  "whole milk" jam \n'),
        ("a.dat", "whole milk\ttea, green\nbread\n\nbread\twhole milk\tjam"),
        ("a.basket", "whole milk; tea, green\r\nbread\r\nbread;whole milk;jam;\r\n"),
        ("a.csv", 'whole milk,"tea, green"\nbread\nbread,whole milk,jam\n'),
    ],
)
def test_baskets_of_names(name, text, read, write):
    path = write(text, name)
    assert [purchase.items for purchase in read(path)] == NAMED
    assert orders_in(read_history(path)[0]) == orders_in(history_of(read(path)))


def test_a_rare_comma_needs_the_separator_named(read, write):
    path = write("a b\n" * 9 + "c,d\n", "a.dat")
    with pytest.raises(CobuyError, match="--separator"):
        read(path)
    assert read(path, separator="space")[-1].items == ["c,d"]
    assert read(path, separator=",")[0].items == ["a b"]


def test_baskets_past_a_limit_are_left_out(read, write, report, monkeypatch):
    monkeypatch.setattr("consumers.files.baskets.BLOCK_LENGTH", 4)
    too_many = " ".join(map(str, range(MAX_ORDER_ITEMS + 1)))
    path = write(f"007 7 7\n\n{too_many}\n1 {'9' * 257}\n2\n", "a.dat")
    assert [purchase.items for purchase in read(path)] == [["007", "7", "7"], ["2"]]
    assert [left_out.examples for left_out in report.left_out.values()] == [["line 3"], ["line 4"]]
    assert sorted(read_history(path)[0].item_ids) == ["007", "2", "7"]


def test_the_same_baskets_count_once_and_other_files_add_up(read, write):
    text = "1 2\n1 2\n"
    first, again = read(write(text, "a.dat")), read(write(gzip.compress(text.encode()), "b.dat.gz"))
    assert len(history_of(first + again).orders) == 2
    assert len(history_of(first + read(write("3\n" + text, "c.dat"))).orders) == 5


@pytest.mark.parametrize("length", [2, 3 * OPENING_LINES])
def test_only_the_baskets_appended_to_a_file_are_new(length, read, write):
    text = "\n".join(f"{line % 3} 7" for line in range(length))
    before, after = read(write(text, "a.dat")), read(write(text + "\n0 7\n1 7\n", "a.dat"))
    assert len(history_of(before + after).orders) == length + 2


def test_a_mended_basket_past_the_opening_is_the_only_new_one(read, write):
    opening, rest = "1 2\n" * OPENING_LINES, "1 2\n3\n"
    before = read(write(f"{opening}{'9' * 257}\n{rest}", "a.dat"))
    after = read(write(f"{opening}9\n{rest}", "a.dat"))
    assert len(history_of(before + after).orders) == len(after) == len(before) + 1


def test_files_that_open_differently_share_no_later_basket(read, write):
    rest = "1 2\n" * 2 * OPENING_LINES
    monday, tuesday = (read(write(f"{first}\n{rest}", "export.dat")) for first in "34")
    assert len(history_of(monday + tuesday).orders) == len(monday) + len(tuesday)


def test_baskets_are_read_without_polars_or_numba(write):
    script = f"""if True:
        import sys, consumers.files
        consumers.files.read_history({str(write("1 2", "a.dat"))!r})
        print({{"polars", "numba"}} & sys.modules.keys())"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", f"\ufeff{json.dumps(ORDER, ensure_ascii=False)}\r\n\r\n"),
        ("a.log", json.dumps(ORDER)),
        ("a.json", json.dumps(ORDER, indent=2)),
        ("a.json", json.dumps([ORDER], indent=2)),
        ("a.jsonl", json.dumps([ORDER])),
    ],
)
def test_json(name, text, read, write):
    assert read(write(text, name)) == [PURCHASE]


def test_bad_json_lines_are_reported(read, write, report):
    assert read(write(f'[]\n{json.dumps(ORDER)}\n\n{{"order_id": 2}}\n', "a.jsonl")) == [PURCHASE]
    assert report.left_out["missing field"].examples == ["line 4: items: missing"]


def test_flags_reach_the_reader_and_the_report_is_shown(write):
    @click.command()
    @click.argument("path")
    @with_file_options
    def command(path, file_options):
        show_report(read_history(path, file_options)[1])

    path = write("Nr,item,qty\n1,é,1\n1,B,0\n".encode("cp1252"))
    result = CliRunner().invoke(command, [str(path), "--column=order=Nr", "--encoding=cp1252"])
    assert result.stderr.splitlines() == [
        "Took order lines: 1 (columns: order=Nr, item=item, quantity=qty)",
        "Left out, quantity is zero or less: 1",
        "    row 3: order 1, item B, quantity 0",
    ]
