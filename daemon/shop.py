"""Opens the shop that the settings name."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from cobuy.errors import CobuyError
from cobuy.keys import Keys
from daemon.private_redis import PrivateRedis
from daemon.settings import Settings
from daemon.terminal import note
from store.redis_store import Store
from store.reports import has_daemons
from store.summary import is_simulated


@contextmanager
def open_shop(settings: Settings) -> Iterator[Store]:
    """For reading. Starts the private Redis if there is no URL and it is not running."""
    Keys(settings.prefix)
    with ExitStack() as stack:
        url = settings.redis or stack.enter_context(PrivateRedis(settings.data_dir)).url
        store = Store(url, settings.prefix)
        stack.enter_context(closing(store.redis))
        store.check_format()
        yield store


@contextmanager
def open_real_shop(settings: Settings) -> Iterator[Store]:
    """For writing real data, which must neither be evicted nor mix with the demo's."""
    with open_shop(settings) as store:
        store.check_eviction()
        if store.may_skip_its_journal():
            note("This Redis may lose the shop when it restarts; run ACL SETUSER default ~* +@all")
        if is_simulated(store):
            check_no_demo(store)
            note("Removing the simulated shop that a demo left behind.")
            store.delete_everything()
        yield store


def check_no_demo(store: Store) -> None:
    if has_daemons(store):
        raise CobuyError("a demo is running in this shop; stop it, or give another --prefix")
