import csv
import io
import json
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

from cobuy import CobuyError, association_rules, frequent_itemsets
from daemon.commands.mine import mine
from daemon.commands.rule_analysis import show_rules, thresholds_of
from daemon.commands.rule_options import with_rule_options
from daemon.options import with_settings
from daemon.settings import MINING
from tests.mining.brute_force import TEXTBOOK

CATALOGUE = """item_id,name,category,price
1,Tea,drinks,2
2,=HYPERLINK(1),food,3
3,Coffee,drinks,8
4,Jam,food,9.5
5,Kettle,kit,40
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [f"{order},{item}\n" for order, basket in enumerate(TEXTBOOK) for item in basket]
    (tmp_path / "orders.csv").write_text("order_id,item_id\n" + "".join(lines))
    (tmp_path / "items.csv").write_text(CATALOGUE)


def run(flags, command=mine, file="orders.csv"):
    arguments = f"{file} {flags}".split()
    return CliRunner().invoke(command, arguments, standalone_mode=False, catch_exceptions=False)


def rules(flags, **how):
    found = json.loads(run(f"{flags} --json", **how).stdout)
    return [f"{','.join(rule['antecedent'])}>{','.join(rule['consequent'])}" for rule in found]


def test_textbook_case_as_json():
    result = run("--min-count 2 --min-confidence 0.7 --json")
    assert len(json.loads(result.stdout)) == 6
    assert json.loads(result.stdout)[0] == {
        "antecedent": ["5"],
        "consequent": ["1", "2"],
        "count": 2,
        "support": 2 / 9,
        "confidence": 1,
        "lift": 2.25,
        "leverage": 10 / 81,
        "conviction": None,
    }
    assert "Found 6 rules: at least 2 of 9 orders" in result.stderr


def test_itemsets_come_most_frequent_first():
    itemsets = json.loads(run("--min-count 2 --itemsets --json").stdout)
    assert (len(itemsets), itemsets[0]) == (13, {"items": ["2"], "count": 7, "support": 7 / 9})
    held = json.loads(run("--min-count 2 --itemsets --item 5 --item 1 --json").stdout)
    assert [itemset["items"] for itemset in held] == [["1", "5"], ["1", "2", "5"]]


def test_automatic_thresholds_are_stated():
    assert "(chosen automatically)" in run("").stderr


def test_a_table_shows_names_and_says_when_it_is_cut():
    result = run("--min-count 1 --catalogue items.csv")
    assert len(result.stdout.splitlines()) == 31
    assert "Kettle (5)" in result.stdout
    assert "first 30" in result.stderr
    assert (len(rules("--min-count 1")), len(rules("--min-count 1 --limit 4"))) == (60, 4)
    assert rules("--min-count 9") == []


def test_names_may_come_from_the_orders_themselves(tmp_path):
    (tmp_path / "named.csv").write_text("order_id,item_id,name\n1,T,Tea\n1,J,Jam\n")
    assert "Tea (T)" in run("--min-count 1", file="named.csv").stdout


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--item 4", {"4>2"}),
        ("--antecedent 1", {"1,5>2"}),
        ("--consequent 1", {"5>1", "2,5>1", "5>1,2"}),
        ("--max-consequent 1 --min-lift 1.5", {"5>1", "2,5>1"}),
        ("--min-leverage 0.1", {"5>1,2"}),
        ("--drop-redundant", {"4>2", "5>1", "5>2", "5>1,2"}),
        ("--sort lift --limit 1", {"5>1,2"}),
        ("--max-length 2 --min-conviction 99", {"4>2", "5>1", "5>2"}),
    ],
)
def test_filters_work_alike_on_a_file_and_on_ready_rules(flags, expected):
    @click.command()
    @with_settings(*MINING)
    @with_rule_options
    def ready(settings, rule_options):
        itemsets = frequent_itemsets([map(str, basket) for basket in TEXTBOOK], min_count=1)
        show_rules(association_rules(itemsets), {}, thresholds_of(settings), rule_options)

    flags += " --min-count 2 --min-confidence 0.7"
    assert set(rules(flags)) == set(rules(flags, command=ready, file="")) == expected


def test_a_rare_item_or_category_gets_rules_without_flooding_the_rest():
    usual = set(rules("--min-count 4"))
    by_item = set(rules("--min-count 4 --item-support 5=0.2"))
    assert len(by_item - usual) == 10
    assert all("5" in rule for rule in by_item - usual)
    assert set(rules("--min-count 4 --category-support kit=0.2 --catalogue items.csv")) == by_item


def test_rules_between_categories_and_price_bands():
    flags = "--catalogue items.csv --min-count 4 --min-confidence 0.8"
    assert rules(f"{flags} --by category") == ["food>drinks"]
    assert rules(f"{flags} --by price --bands 3") == ["8 to 9.5>2 to 3", "2 to 3>8 to 9.5"]


def test_stability_is_reported():
    found = json.loads(run("--min-count 4 --stability 1 --json").stdout)
    assert [rule["stability"] for rule in found] == [1] * 6


def test_csv_holds_no_formula():
    text = run("--min-count 2 --min-confidence 0.7 --item 4 --catalogue items.csv --csv").stdout
    [row] = csv.DictReader(io.StringIO(text))
    assert (row["antecedent"], row["count"], row["conviction"]) == ("4", "2", "")
    assert (row["antecedent_names"], row["consequent_names"]) == ("Jam", "'=HYPERLINK(1)")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--csv --json", "not both"),
        ("--itemsets --stability 2", "about rules"),
        ("--item-support 5", "ID=SHARE"),
        ("--item-support 5=2", "not in the range"),
        ("--item-support 77=0.1", "no order has the item '77'"),
        ("--by category", "give a catalogue"),
        ("--stability 10", "the 9 orders"),
    ],
)
def test_mistakes_get_a_clear_error(flags, message):
    with pytest.raises((CobuyError, click.UsageError), match=message):
        run(flags)


def test_ready_rules_need_neither_numpy_nor_numba():
    code = "import sys, daemon.commands.rule_options; print({'numpy', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_flag_that_an_error_names_reaches_the_catalogue(tmp_path):
    (tmp_path / "items.csv").write_text("item_id;name;price\n1;Tea;1.250\n")
    with pytest.raises(CobuyError, match="--decimal"):
        run("--min-count 2 --catalogue items.csv")
    assert "Tea" in run("--min-count 2 --catalogue items.csv --decimal comma").stdout
