"""`cobuy import`: files into the shop."""

from pathlib import Path

import click

from consumers.files import FileOptions, Report, read_events
from daemon import policy
from daemon.commands.file_options import show_report, with_file_options
from daemon.options import INPUT_FILE, flag_name, given, json_option, with_settings
from daemon.settings import STORE, USUAL_MAX_ORDERS, Settings
from daemon.shop import open_real_shop
from daemon.terminal import note, print_json, progress
from store.books import ORDERS
from store.expiry import count_records
from store.ledger import Ledger, Outcome
from store.redis_store import Store
from store.reports import has_daemons
from store.state import Head


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=INPUT_FILE)
@with_settings(*STORE, *policy.POLICY)
@with_file_options
@json_option
def load(
    settings: Settings, files: tuple[Path, ...], file_options: FileOptions, as_json: bool
) -> None:
    """Load orders, ratings or a catalogue, and return once the lists are published.

    With a daemon running, its settings apply. Without one, those of the last run apply, unless
    they are given here. Importing a file again changes nothing.
    """
    from daemon.stand_in import StandIn

    reports = {str(file): Report() for file in files}
    outcome = Outcome()
    with open_real_shop(settings) as store, StandIn(store, settings) as stand_in:
        _apply_given_settings(store)
        ledger = Ledger(store)
        for file, report in reports.items():
            with progress(f"Loading {Path(file).name}") as advance:
                for events in read_events(file, file_options, report, advance):
                    stored = ledger.record(events, origin=Path(file).name)
                    for reject in stored.rejects:
                        report.leave_out(reject.detail, [])
                    outcome.add(stored)
                    stand_in.keep_pace()
            show_report(report)
        stand_in.await_learning()
        _warn_if_full(store)
        head = Head.read(store)
    new, repeats = outcome.stored.total(), outcome.repeated.total()
    if as_json:
        counts = {"stored": new, "repeats": repeats, "orders": head.orders, "items": head.item_ids}
        print_json(counts | {"files": reports})
    else:
        click.echo(
            f"Stored {new:,} events; {repeats:,} changed nothing. "
            f"The shop has {head.orders:,} orders and {head.item_ids:,} items."
        )


def _apply_given_settings(store: Store) -> None:
    changes = policy.differences(store, given(policy.POLICY))
    if changes and has_daemons(store):
        flags = ", ".join(map(flag_name, changes))
        note(f"Ignoring {flags}: a daemon is running, and its settings apply.")
    elif changes:
        policy.change(store, changes)


def _warn_if_full(store: Store) -> None:
    limit = policy.for_command(store, Settings()).max_orders or USUAL_MAX_ORDERS
    if count_records(store, ORDERS) >= limit:
        note(f"The shop keeps only its newest {limit:,} orders; raise --max-orders to keep more.")
