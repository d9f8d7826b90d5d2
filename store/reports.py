"""What a shop's daemons say of themselves, for commands and for each other."""

import time

import msgspec
from msgspec import Struct

from store.redis_store import Store

REPORT_LIFETIME_SECONDS = 10


class DaemonReport(Struct):
    time: float
    address: str
    status: str
    problems: list[str]
    lag: int | None


def post_report(store: Store, name: str, report: DaemonReport | None) -> None:
    """Replace a daemon's report, or withdraw it."""
    if report:
        store.redis.hset(store.key("daemons"), name, msgspec.json.encode(report))
    else:
        store.redis.hdel(store.key("daemons"), name)


def read_reports(store: Store) -> dict[str, DaemonReport]:
    """Also those of daemons that died; see `is_current`."""
    stored = store.redis.hgetall(store.key("daemons"))
    return {
        name.decode(): msgspec.json.decode(each, type=DaemonReport) for name, each in stored.items()
    }


def is_current(report: DaemonReport) -> bool:
    return time.time() < report.time + REPORT_LIFETIME_SECONDS


def has_daemons(store: Store) -> bool:
    return any(map(is_current, read_reports(store).values()))
