"""`cobuy tune`: fit the ranking now, as the daemon does from time to time."""

import click

from daemon.options import json_option, with_settings
from daemon.settings import STORE, Settings
from daemon.shop import open_shop
from daemon.terminal import print_json, progress
from store.books import CATALOGUE, HISTORY
from store.ledger import Ledger
from store.snapshot import Snapshot


@click.command()
@with_settings(*STORE)
@json_option
def tune(settings: Settings, as_json: bool) -> None:
    """Fit the blend to the shop's recent orders, and adopt it if it wins on held-out ones."""
    from daemon.background.learner import fit_blend, relearn
    from daemon.stand_in import await_lists

    with open_shop(settings) as store:
        with progress("Fitting"):
            snapshot = Snapshot.take(store, [*HISTORY, CATALOGUE])
            tuning = fit_blend(store, snapshot)
        if tuning.adopted:
            relearn(Ledger(store), snapshot)
            await_lists(store, settings)
    if as_json:
        print_json(tuning)
    else:
        click.echo(tuning.summary)
