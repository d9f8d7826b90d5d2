"""Commands that look at a shop: `status`, `support` and `rejects`."""

from datetime import UTC, datetime

import click

from daemon.options import json_option, with_settings
from daemon.settings import POSITIVE, STORE, Settings
from daemon.shop import open_shop
from daemon.terminal import note, print_json, print_table
from store.models import Learning, read_status
from store.rejects import latest_rejects, rejects_by_reason
from store.reports import is_current, read_reports
from store.summary import Summary

SEVERITY = ("ok", "starting", "degraded", "down")


@click.command()
@with_settings(*STORE)
@json_option
def status(settings: Settings, as_json: bool) -> None:
    """Show the shop's size, and the health of its daemons."""
    with open_shop(settings) as store:
        summary = Summary.read(store)
        daemons = list(filter(is_current, read_reports(store).values()))
        facts = {
            "status": max((each.status for each in daemons), key=SEVERITY.index, default="stopped"),
            "problems": sorted({problem for each in daemons for problem in each.problems}),
            "daemons": [each.address for each in daemons],
            "redis": store.address,
            "redis_bytes": sum(node["used_memory"] for node in store.memory()),
            "simulated": summary.is_simulated,
            "orders": summary.head.orders,
            "items": summary.head.item_ids,
            "rejected": sum(summary.rejects.values()),
            "lag": max((each.lag for each in daemons if each.lag is not None), default=None),
            "pending": summary.pending,
            "rules": summary.mining.rules,
            "rules_age_seconds": summary.rules_age_seconds,
            "thresholds": summary.mining.thresholds,
            "tuning": read_status(store, Learning).summary,
            "likely_noise": summary.mining.likely_noise,
        }
    if as_json:
        print_json(facts)
        return
    if noise := summary.mining.likely_noise:
        facts["likely_noise"] = f"{', '.join(noise)} (mark each with `cobuy item ID --noise`)"
    print_table(
        ("shop", settings.prefix),
        [
            (name.replace("_", " "), line)
            for name, value in facts.items()
            for line in (value if isinstance(value, list) else [value])
            if line not in (None, "") and line is not False
        ],
    )


@click.command()
@click.argument("items", metavar="ITEM...", nargs=-1, required=True)
@with_settings(*STORE)
@json_option
def support(settings: Settings, items: tuple[str, ...], as_json: bool) -> None:
    """Print the exact number of orders that hold all the items."""
    from store.support import Supports

    with open_shop(settings) as store:
        found = Supports(store).of(items)
    if as_json:
        print_json(found)
    else:
        click.echo(found.count)


@click.command()
@click.option("--limit", type=POSITIVE, default=20, show_default=True, help="How many to show.")
@with_settings(*STORE)
@json_option
def rejects(settings: Settings, limit: int, as_json: bool) -> None:
    """Show the latest rejected records: where each came from, and what is wrong with it."""
    with open_shop(settings) as store:
        latest, counts = latest_rejects(store, limit), rejects_by_reason(store)
    if as_json:
        print_json(latest)
        return
    rows = [
        (
            f"{datetime.fromtimestamp(each.time / 1000, UTC):%F %T}",
            each.origin,
            each.reason,
            each.detail,
        )
        for each in latest
    ]
    print_table(("time (UTC)", "origin", "reason", "detail"), rows)
    note(
        f"In all: {', '.join(f'{count:,} {reason}' for reason, count in counts.items()) or 'none'}."
    )
