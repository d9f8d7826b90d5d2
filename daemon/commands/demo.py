"""`cobuy demo`: the daemon on a simulated shop."""

from dataclasses import replace

import click

from daemon.options import with_settings
from daemon.settings import LISTS, STORE, Number, Settings
from daemon.shop import check_no_demo, open_shop
from daemon.terminal import note
from store.redis_store import Store
from store.reports import has_daemons
from store.state import START, Head
from store.summary import is_simulated, mark_simulated


@click.command()
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Picks the simulated shop.")
@click.option(
    "--rate", type=Number(0, 2000), default=10, show_default=True, help="Orders a second."
)
@with_settings(*STORE, "listen", "read_token", "write_token", *LISTS)
def demo(settings: Settings, seed: int, rate: float) -> None:
    """Run the daemon on a simulated shop, whose data is removed when it stops."""
    from daemon.demo import Demo
    from daemon.loops import Loop
    from daemon.service import Service

    with open_shop(settings) as store:
        while _is_real(store):
            store = Store(store.url, f"{store.keys.prefix}-demo")
            note(f"That shop is in real use, so the demo takes the prefix {store.keys.prefix!r}.")
        check_no_demo(store)
        service = Service(store, replace(settings, prefix=store.keys.prefix))
        service.loops.append(Loop("demo", Demo(service, store, seed, rate).step))
        store.delete_everything()
        mark_simulated(store)
        try:
            service.run()
        finally:
            store.delete_everything()


def _is_real(store: Store) -> bool:
    is_used = Head.read(store).cursor != START or has_daemons(store)
    return is_used and not is_simulated(store)
