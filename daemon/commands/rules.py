"""`cobuy rules`: the rules of the live shop."""

import click

from daemon.commands.rule_analysis import analyse, show_rules, thresholds_of
from daemon.commands.rule_options import RuleOptions, with_rule_options
from daemon.options import with_settings
from daemon.settings import MINING, STORE, Settings
from daemon.shop import open_shop
from daemon.terminal import note
from store.books import CATALOGUE, ORDERS
from store.catalogue import read_items
from store.models import Mining, read_rules, read_status
from store.snapshot import Snapshot


@click.command()
@with_settings(*STORE, *MINING)
@with_rule_options
def rules(settings: Settings, rule_options: RuleOptions) -> None:
    """Show the published rules.

    Given a support, or an analysis that needs the orders, it mines the shop's orders anew.
    """
    thresholds = thresholds_of(settings)
    with open_shop(settings) as store:
        if rule_options.needs_orders or not thresholds.automatic:
            snapshot = Snapshot.take(store, [ORDERS, CATALOGUE])
            analyse(snapshot.history, snapshot.catalogue, thresholds, rule_options)
            return
        published, mining = read_rules(store), read_status(store, Mining)
        note(f"{len(published):,} rules are published: {mining.thresholds or 'no orders yet'}.")
        catalogue = read_items(store, {item for rule in published for item in rule.items})
    show_rules(published, catalogue, thresholds, rule_options)
