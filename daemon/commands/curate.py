"""`cobuy item`: one item's catalogue entry, and the shop's rules for it."""

from typing import Any

import click
import msgspec

from cobuy.events import Item
from cobuy.serving.request import checked_ids
from consumers.decoding import Decoder
from consumers.limits import MAX_PINNED
from consumers.values import now
from daemon.options import json_option, with_settings
from daemon.settings import STORE, Settings
from daemon.shop import open_shop
from daemon.terminal import note, print_json, print_table
from store.catalogue import read_items
from store.ledger import Ledger


@click.command()
@click.argument("item_id")
@click.option("--block/--unblock", "blocked", default=None, help="Keep it out of every list.")
@click.option("--noise/--no-noise", default=None, help="Keep it out of lists and rules.")
@click.option("--available/--unavailable", default=None, help="Whether it is in stock.")
@click.option("--pin", "pins", multiple=True, metavar="ID", help="Lead its list with these items.")
@click.option("--unpin", is_flag=True, help="Remove its pins.")
@with_settings(*STORE)
@json_option
def item(
    settings: Settings,
    item_id: str,
    pins: tuple[str, ...],
    unpin: bool,
    as_json: bool,
    **flags: Any,
) -> None:
    """Show an item, after making any changes that the flags ask for."""
    changes = {name: value for name, value in flags.items() if value is not None}
    if pins or unpin:
        changes["pinned"] = pins
    named = checked_ids("item", [item_id, *pins], MAX_PINNED + 1)
    with open_shop(settings) as store:
        listed = read_items(store, named)
        for each in named:
            if each not in listed and not store.redis.exists(store.keys.item_card + each):
                note(f"The shop has not seen the item {each!r}; check the id and --prefix.")
        if changes:
            from daemon.stand_in import await_lists

            event = msgspec.json.encode({"type": "item", "item_id": item_id, **changes})
            Ledger(store).record(Decoder().decode(event, now()))
            await_lists(store, settings)
        entry = msgspec.structs.asdict(read_items(store, [item_id]).get(item_id, Item()))
    del entry["updated"]
    if as_json:
        print_json({"item_id": item_id, **entry})
    else:
        print_table(("item", item_id), entry.items())
