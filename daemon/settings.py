"""Every setting, declared once. Each is a flag, a COBUY_* variable and a key in cobuy.toml."""

import os
from dataclasses import dataclass, field
from math import isnan
from pathlib import Path
from typing import Any

import click


def setting(default: Any, meaning: str, kind: Any = str, *, secret: bool = False) -> Any:
    """Declare a setting. A tuple as the default makes it repeatable."""
    return field(default=default, repr=not secret, metadata={"help": meaning, "type": kind})


class Number(click.FloatRange):
    """click's own range lets "nan" through."""

    def convert(self, value: Any, *where: Any) -> Any:
        if isnan(number := super().convert(value, *where)):
            self.fail("must be a number", *where)
        return number


POSITIVE = click.IntRange(min=1)
SHARE = Number(0, 1)
FILE = click.Path(exists=True, dir_okay=False)
USUAL_MAX_ORDERS = 2_000_000
DEFAULT_DATA_DIR = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "cobuy"


@dataclass(frozen=True)
class Settings:
    redis: str | None = setting(
        None, "Redis URL. Without it, cobuy runs a private Redis of its own.", secret=True
    )
    prefix: str = setting("cobuy", "The start of every key. One prefix is one shop.")
    data_dir: Path = setting(
        DEFAULT_DATA_DIR, "Where the private Redis keeps its data.", click.Path(path_type=Path)
    )

    kafka: str | None = setting(None, "Kafka brokers, as HOST:PORT[,HOST:PORT...].")
    topic: str = setting("purchases", "The topic of events.")
    group: str | None = setting(None, "The consumer group. By default, the prefix.")
    dead_letter_topic: str | None = setting(None, "A topic that gets each rejected record whole.")
    kafka_tls: bool = setting(False, "Reach Kafka over TLS.", bool)
    kafka_ca_file: str | None = setting(None, "The CA that signed Kafka's certificate.", FILE)
    kafka_cert_file: str | None = setting(None, "A client certificate with its key.", FILE)
    kafka_sasl: str | None = setting(
        None, "The SASL mechanism.", click.Choice(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
    )
    kafka_username: str | None = setting(None, "The SASL user.")
    kafka_password: str | None = setting(None, "The SASL password.", secret=True)

    event_format: str = setting(
        "cobuy",
        "The format of Kafka records and of POST /v1/events.",
        click.Choice(["cobuy", "shopify", "woocommerce", "ga4", "segment"]),
    )
    mapping: tuple[str, ...] = setting((), "FIELD=PATH: where your own JSON keeps a field.")
    rating_scale: str = setting("1-5", "The lowest and highest rating.")
    shopify_secret: str | None = setting(None, "Opens Shopify's webhook route.", secret=True)
    woocommerce_secret: str | None = setting(None, "Opens WooCommerce's route.", secret=True)
    segment_secret: str | None = setting(None, "Opens Segment's webhook route.", secret=True)
    ga4_secret: str | None = setting(None, "Opens the GA4 route.", secret=True)

    listen: str = setting("127.0.0.1:8480", "The HTTP address, as HOST:PORT.")
    read_token: str | None = setting(None, "The bearer token for reading.", secret=True)
    write_token: str | None = setting(None, "The bearer token for writing too.", secret=True)

    max_orders: int | None = setting(
        None,
        f"How many orders to keep: {USUAL_MAX_ORDERS:,}, or more if the shop kept more.",
        POSITIVE,
    )
    window_days: int | None = setting(None, "Keep only so many days; 0 for all.", click.IntRange(0))
    list_length: int = setting(20, "Items in a published list.", click.IntRange(1, 100))
    similarity: str = setting(
        "cosine", "The measure behind `similar`.", click.Choice(["cosine", "jaccard", "euclidean"])
    )

    min_support: float | None = setting(None, "The least share of orders for a rule.", SHARE)
    min_count: int | None = setting(None, "The least number of orders for a rule.", POSITIVE)
    min_confidence: float | None = setting(None, "The least confidence of a rule.", SHARE)
    min_lift: float | None = setting(None, "The least lift of a rule.", Number(min=0))
    max_length: int | None = setting(None, "The most items in a rule.", POSITIVE)
    max_consequent: int | None = setting(None, "The most items in a consequent.", POSITIVE)

    def pick(self, names: tuple[str, ...]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names}


STORE = ("redis", "prefix", "data_dir")
KAFKA = ("kafka", "topic", *(name for name in Settings.__annotations__ if "kafka_" in name))
DECODING = ("event_format", "mapping", "rating_scale")
HISTORY = ("max_orders", "window_days")
LISTS = ("list_length", "similarity")
MINING = ("min_support", "min_count", "min_confidence", "min_lift", "max_length", "max_consequent")
EVERYTHING = tuple(Settings.__annotations__)
