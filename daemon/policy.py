"""The settings that stay with a shop, so that no command expires orders by a mere default."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from daemon.settings import HISTORY, LISTS, MINING, USUAL_MAX_ORDERS, Settings
from store.ledger import Ledger
from store.log import Notice
from store.policy import read_policy, write_policy
from store.redis_store import Store
from store.state import START, Head

POLICY = (*HISTORY, *LISTS, *MINING)


def remember(store: Store, settings: Settings) -> None:
    write_policy(store, settings.pick(POLICY))


def for_command(store: Store, settings: Settings) -> Settings:
    """Whatever was left at its default comes from the last run."""
    stored = read_policy(store)
    unset = (name for name in POLICY if getattr(settings, name) == getattr(Settings, name))
    return replace(settings, **{name: stored[name] for name in unset if name in stored})


def for_daemon(store: Store, settings: Settings) -> Settings:
    """A daemon goes by its own settings, but only a given limit lowers the shop's."""
    kept = max(read_policy(store).get("max_orders") or 0, USUAL_MAX_ORDERS)
    return replace(settings, max_orders=settings.max_orders or kept)


def differences(store: Store, wanted: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the wanted settings that the shop does not have yet."""
    present = for_command(store, Settings())
    return {name: value for name, value in wanted.items() if value != getattr(present, name)}


def change(store: Store, changes: Mapping[str, Any]) -> None:
    """Store new settings, and have the lists and rules that were made by the old ones redone."""
    write_policy(store, read_policy(store) | dict(changes))
    if Head.read(store).cursor != START:
        Ledger(store).notify(Notice.REBUILD)
