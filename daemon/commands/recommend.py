"""`cobuy recommend`: one list, as an app would get it."""

from typing import Any, NamedTuple

import click

from cobuy.serving.recommender import Recommender
from cobuy.serving.request import DEFAULT_RESULTS, METHODS
from daemon.options import flag_name, json_option, with_settings
from daemon.settings import STORE, Settings
from daemon.shop import open_shop
from daemon.terminal import print_json, print_table


class Call(NamedTuple):
    """How to ask `Recommender` for one kind of list."""

    name: str
    id_count: int | None  # None for any number, which go in as one list
    takes: str
    own_flags: tuple[str, ...] = ()


CALLS = {
    "together": Call("together", 1, "one item", ("method",)),
    "similar": Call("similar", 1, "one item"),
    "cart": Call("cart", None, "items", ("method", "customer")),
    "customer": Call("for_customer", 1, "one customer", ("method", "only_new")),
    "buy-again": Call("buy_again", 1, "one customer"),
    "popular": Call("popular", 0, "no id"),
    "trending": Call("trending", 0, "no id"),
}
COMMON_FLAGS = ("n", "exclude", "category", "segment")


@click.command()
@click.argument("kind", type=click.Choice(list(CALLS)))
@click.argument("ids", nargs=-1)
@click.option("-n", "--n", type=int, default=DEFAULT_RESULTS, show_default=True, help="How many.")
@click.option("--customer", help="Whose cart it is.")
@click.option("--only-new", is_flag=True, help="Leave out what the customer has bought.")
@click.option("--method", type=click.Choice(METHODS), help="One method in place of the blend.")
@click.option("--exclude", multiple=True, metavar="ID", help="An item to leave out.")
@click.option("--category", help="Only items of this category.")
@click.option("--segment", help="Use this segment's best sellers.")
@with_settings(*STORE)
@json_option
def recommend(
    settings: Settings, kind: str, ids: tuple[str, ...], as_json: bool, **flags: Any
) -> None:
    """Show a list with reasons, for an item, the items of a cart, or a customer."""
    call = CALLS[kind]
    given = {name: value for name, value in flags.items() if value or name == "n"}
    if unwanted := [name for name in given if name not in COMMON_FLAGS + call.own_flags]:
        raise click.UsageError(f"`{kind}` does not take {flag_name(unwanted[0])}.")
    if call.id_count not in (None, len(ids)):
        raise click.UsageError(f"`{kind}` takes {call.takes}.")
    arguments = [ids] if call.id_count is None else ids
    with open_shop(settings) as store:
        ask = getattr(Recommender(store.redis, settings.prefix), call.name)
        results = ask(*arguments, explain=True, **given)
    if as_json:
        print_json({"items": results})
    else:
        rows = [(each.id, each.name, each.score, each.source, each.reason) for each in results]
        print_table(("item", "name", "score", "source", "reason"), rows)
