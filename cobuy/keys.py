"""The names of the Redis keys that apps read, directly or through `Recommender`."""

import re
import zlib

from cobuy.errors import InvalidArgument

IDS_PER_PAGE = 256
ID_END = b"\xff"  # never part of UTF-8

_PUBLIC = "together|similar|rules|customer|popular|trending"
_PREFIX = re.compile(rf"[\w.-]+(:(?!_|({_PUBLIC})(:|$))[\w.-]+)*")


class Keys:
    """One shop's keys. An attribute that ends in a colon is a stem: add the id to it."""

    def __init__(self, prefix: str = "cobuy") -> None:
        if not _PREFIX.fullmatch(prefix):
            raise InvalidArgument(
                "prefix",
                "must be letters, digits, '.', '-' and '_', in parts joined by ':' that don't "
                "name one of cobuy's own keys",
            )
        self.prefix = prefix
        self.together = f"{prefix}:together:"
        self.similar = f"{prefix}:similar:"
        self.rules = f"{prefix}:rules:"
        self.customer = f"{prefix}:customer:"
        self.popular = f"{prefix}:popular"
        self.trending = f"{prefix}:trending"

        # Cards are what `Recommender` scores from; `cobuy.serving` owns their format.
        self.cards = f"{prefix}:_card:"
        self.shop_card = f"{self.cards}shop"
        self.item_card = f"{self.cards}item:"
        self.customer_card = f"{self.cards}customer:"
        self.segment_card = f"{self.cards}segment:"
        self.category_card = f"{self.cards}category:"
        self.panel_card = f"{self.cards}panel:"

        # The shelf shares the ledger's slot, so it changes in the same write as the catalogue.
        self.ledger = f"{prefix}:_{{ledger}}:"
        self.shelf = f"{self.ledger}shelf:"
        self.item_ids = f"{self.shelf}ids:"  # by page: ids in number order, each with `ID_END`
        self.catalogue = f"{self.shelf}catalogue"  # a hash from id to `Item` as MessagePack
        self.hidden = f"{self.shelf}hidden"  # a bit per item number, as SETBIT counts them
        self.categories = f"{self.shelf}categories"  # 4 bytes per item number, little-endian
        self.hidden_version = f"{self.shelf}hidden-version"
        self.categories_version = f"{self.shelf}categories-version"


def category_code(name: str) -> int:
    """What stands for a category in `Keys.categories`."""
    return zlib.crc32(name.encode())
