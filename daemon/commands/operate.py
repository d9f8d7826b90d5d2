"""Commands that look after a shop: `forget`, `verify`, `rebuild`, `backup` and `restore`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from cobuy.errors import CobuyError
from cobuy.events import Forget, customer_key
from cobuy.serving.request import checked_id
from consumers.values import now
from daemon.options import INPUT_FILE, json_option, with_settings
from daemon.private_redis import PrivateRedis
from daemon.settings import STORE, Settings
from daemon.shop import open_real_shop, open_shop
from daemon.terminal import note, print_json, print_table, progress
from store import backup as backups
from store.jobs import COUNTING
from store.ledger import Ledger
from store.log import Notice
from store.redis_store import Store
from store.reports import has_daemons
from store.state import START, Head


@click.command()
@click.argument("customers", metavar="CUSTOMER...", nargs=-1, required=True)
@with_settings(*STORE)
def forget(settings: Settings, customers: tuple[str, ...]) -> None:
    """Erase customers. Their orders go on counting, with no link to them."""
    from daemon.stand_in import StandIn

    events = [Forget(customer_key(checked_id("customer", each)), now()) for each in customers]
    with _open_used_shop(settings) as store, StandIn(store, settings) as stand_in:
        cards = store.get_many([store.keys.customer_card + each.customer_id for each in events])
        for customer, card in zip(customers, cards, strict=True):
            if not card:
                note(f"The shop has no profile of {customer!r}; check that it goes by this id.")
        Ledger(store).record(events)
        stand_in.await_lists()
        if not stand_in.await_trim():
            raise CobuyError("the log of recent changes still names the customer; run this again")
        if not settings.redis:
            PrivateRedis(settings.data_dir).rewrite_journal()
    click.echo(f"Erased {len(events)} customer{'s' if len(events) > 1 else ''}.")


@click.command()
@with_settings(*STORE)
@json_option
def verify(settings: Settings, as_json: bool) -> None:
    """Recount from the ledger, and compare with every counter. Daemons may go on meanwhile."""
    from store.verification import verify

    findings = []
    with _open_used_shop(settings, only_warn=True) as store, progress("Recounting") as advance:
        for finding in verify(store):
            findings.append(finding)
            advance(len(findings), len(COUNTING))
    rows, wrong = sum(each.rows for each in findings), [each for each in findings if each.wrong]
    if as_json:
        print_json({"ok": not wrong, "rows": rows, "wrong": wrong})
    elif wrong:
        print_table(("shard", "rows", "wrong"), [(f.shard, f.rows, f.wrong) for f in wrong])
    else:
        click.echo(f"All {rows:,} rows of counters equal a recount of the ledger.")
    if wrong:
        raise CobuyError("some counters differ from the ledger; run `cobuy rebuild`")


@click.command()
@with_settings(*STORE)
def rebuild(settings: Settings) -> None:
    """Redo counters, rules and lists from the ledger. The old lists serve until replaced."""
    from daemon.stand_in import await_lists

    with _open_used_shop(settings, only_warn=True) as store:
        Ledger(store).notify(Notice.REBUILD)
        await_lists(store, settings)
    click.echo("Rebuilt.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@with_settings(*STORE)
def backup(settings: Settings, file: Path) -> None:
    """Write the shop, as it is at one moment, to a file. Daemons may go on meanwhile."""
    with _open_used_shop(settings) as store, progress("Backing up"):
        records = backups.back_up(store, file)
    click.echo(f"Wrote {records:,} records to {file}.")


@click.command()
@click.argument("file", type=INPUT_FILE)
@with_settings(*STORE)
def restore(settings: Settings, file: Path) -> None:
    """Load a backup into an empty shop, and return once the lists are published."""
    from daemon.stand_in import StandIn

    with open_real_shop(settings) as store, StandIn(store, settings) as stand_in:
        if has_daemons(store):  # it would take the backup's orders, but keep its own limits
            raise CobuyError("a daemon is running in this shop; stop it, or give another --prefix")
        with progress("Restoring"):
            records = backups.restore(store, file)
        stand_in.await_learning()
    click.echo(f"Restored {records:,} records.")


@contextmanager
def _open_used_shop(settings: Settings, *, only_warn: bool = False) -> Iterator[Store]:
    """An empty shop is nearly always the wrong one, and a silent success there would mislead."""
    with open_shop(settings) as store:
        if Head.read(store).cursor == START:
            place = f"the shop {settings.prefix!r} at {store.address}"
            problem = f"{place} is empty; check --redis and --prefix"
            if not only_warn:
                raise CobuyError(problem)
            note(problem)
        yield store
