"""The analysis that the flags of `cobuy mine` and `cobuy rules` ask for."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from cobuy.events import Item
from cobuy.mining import selection
from cobuy.mining.rule import MEASURES, Itemset, Rule
from cobuy.mining.thresholds import Thresholds
from daemon.commands.rule_options import RuleOptions
from daemon.commands.rule_output import print_records
from daemon.settings import MINING, Settings
from daemon.terminal import note

if TYPE_CHECKING:
    from cobuy.baskets import History

Catalogue = Mapping[str, Item]


def thresholds_of(settings: Settings) -> Thresholds:
    return Thresholds(**settings.pick(MINING))


def show_rules(
    rules: Iterable[Rule], catalogue: Catalogue, thresholds: Thresholds, options: RuleOptions
) -> None:
    """Filter, sort and print rules that were mined earlier."""
    chosen = selection.ranked(selection.meeting(rules, thresholds), options.sort)
    _show_sorted(chosen, catalogue, options)


def analyse(
    history: "History", catalogue: Catalogue, thresholds: Thresholds, options: RuleOptions
) -> None:
    """Mine the orders, say on stderr with which thresholds, and print the result."""
    from cobuy.mining.analysis import Subject
    from cobuy.mining.miner import mine, mine_itemsets
    from cobuy.mining.stability import with_stability

    subject = Subject.of(history, catalogue, options.by, options.bands)
    supports = subject.supports(options.item_support, options.category_support)
    thresholds = replace(thresholds, item_supports=supports)
    named = catalogue if options.by == "item" else {}
    if options.itemsets:
        found = mine_itemsets(subject.baskets, subject.ids, thresholds, leave_out=subject.noise)
        used = found.thresholds.describe(found.orders, chosen=thresholds.automatic)
        note(f"Found {len(found):,} itemsets: {used}.")
        itemsets: Iterable[Itemset] = found.most_frequent_first()
        if options.item:
            itemsets = (each for each in itemsets if set(options.item) <= set(each.items))
        print_records(itemsets, ("items", "count", "support"), named, options.format, options.limit)
        return
    mined = mine(subject.baskets, subject.ids, thresholds, leave_out=subject.noise)
    note(f"Found {len(mined.rules):,} rules: {mined.description}.")
    rules = mined.rules.sorted_by(options.sort)
    if options.stability:
        rules = with_stability(rules, subject.baskets, mined.thresholds, options.stability)
    _show_sorted(rules, named, options)


def _show_sorted(rules: Iterable[Rule], catalogue: Catalogue, options: RuleOptions) -> None:
    if options.drop_redundant:
        rules = selection.without_redundant(rules)
    rules = selection.holding(rules, options.item, options.antecedent, options.consequent)
    minimums = {"leverage": options.min_leverage, "conviction": options.min_conviction}
    rules = selection.reaching(rules, minimums)
    columns = ("antecedent", "consequent", *MEASURES, *["stability"] * bool(options.stability))
    print_records(rules, columns, catalogue, options.format, options.limit)
