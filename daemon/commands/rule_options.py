"""The flags that `cobuy mine` and `cobuy rules` share."""

import functools
from dataclasses import dataclass

import click

from cobuy.mining.rule import MEASURES, STRENGTH
from daemon.commands.rule_output import TABLE_ROWS
from daemon.options import flag_group, json_option
from daemon.settings import POSITIVE, SHARE


@dataclass(frozen=True)
class RuleOptions:
    item: tuple[str, ...]
    antecedent: tuple[str, ...]
    consequent: tuple[str, ...]
    min_leverage: float | None
    min_conviction: float | None
    drop_redundant: bool
    sort: str
    limit: int | None
    itemsets: bool
    item_support: dict[str, float]
    category_support: dict[str, float]
    by: str
    bands: int
    stability: int | None
    as_csv: bool
    as_json: bool

    def __post_init__(self) -> None:
        if self.as_csv and self.as_json:
            raise click.UsageError("Give --csv or --json, not both.")
        of_sides = self.antecedent or self.consequent or self.drop_redundant
        of_measures = self.min_leverage or self.min_conviction or self.stability
        if self.itemsets and (of_sides or of_measures):
            raise click.UsageError("--itemsets can't go with a flag that is about rules.")

    @property
    def needs_catalogue(self) -> bool:
        return self.by != "item" or bool(self.category_support)

    @property
    def needs_orders(self) -> bool:
        """Whether only `analyse` can answer, and ready rules can't."""
        return bool(self.needs_catalogue or self.item_support or self.itemsets or self.stability)

    @property
    def format(self) -> str:
        return "json" if self.as_json else "csv" if self.as_csv else "table"


def _shares(context: click.Context, flag: click.Parameter, texts: list[str]) -> dict[str, float]:
    pairs = [text.rpartition("=") for text in texts]
    if not all(name for name, _, _ in pairs):
        raise click.BadParameter(f"write it as {flag.metavar}.")
    return {name: SHARE(share, flag, context) for name, _, share in pairs}


_ids = functools.partial(click.option, multiple=True, metavar="ID")
_supports = functools.partial(click.option, multiple=True, callback=_shares)
_FLAGS = (
    _supports("--item-support", metavar="ID=SHARE", help="An item's own minimum support."),
    _supports("--category-support", metavar="NAME=SHARE", help="The same for a whole category."),
    click.option(
        "--by",
        type=click.Choice(["item", "category", "price"]),
        default="item",
        help="Find rules between items (the default), categories or price bands.",
    ),
    click.option("--bands", type=POSITIVE, default=5, show_default=True, help="Of prices."),
    click.option(
        "--stability",
        type=POSITIVE,
        metavar="N",
        help="Count in how many of N random parts of the orders each rule holds.",
    ),
    click.option("--itemsets", is_flag=True, help="Show frequent itemsets, not rules."),
    _ids("--item", help="Keep what holds this item. Repeat it to ask for several together."),
    _ids("--antecedent", help="Keep rules with this item on the left."),
    _ids("--consequent", help="Keep rules with this item on the right."),
    click.option("--min-leverage", type=float, help="The least leverage of a rule."),
    click.option("--min-conviction", type=float, help="The least conviction of a rule."),
    click.option("--drop-redundant", is_flag=True, help="Drop rules no better than a shorter one."),
    click.option(
        "--sort",
        type=click.Choice(MEASURES),
        default=STRENGTH[0],
        show_default=True,
        help="The measure to put highest first. Itemsets go by count.",
    ),
    click.option(
        "--limit", type=POSITIVE, help=f"How many to show.  [default: {TABLE_ROWS} in a table]"
    ),
    click.option("--csv", "as_csv", is_flag=True, help="Print CSV that is safe in a spreadsheet."),
    json_option,
)

with_rule_options = flag_group("rule_options", RuleOptions, _FLAGS)
