"""What every list depends on, held in each daemon's memory: totals, catalogue and model."""

from dataclasses import dataclass, field

import numpy as np

from cobuy.arrays import Bools, Int32s, grown
from cobuy.baskets import Labels
from cobuy.catalogue.index import ContentIndex
from cobuy.counting.totals import Totals
from cobuy.events import Item
from cobuy.ranking.model import Learned
from cobuy.ranking.shop import Shop
from daemon.settings import Settings
from store.atomic import nonce
from store.blobs import Blob
from store.catalogue import read_catalogue
from store.errors import Lost
from store.item_ids import ItemIds
from store.jobs import Shard
from store.log import Changes, Notice
from store.models import LEARNED
from store.redis_store import Store
from store.snapshot import Snapshot
from store.state import Head
from store.table import Table
from store.views import recount

UNLISTED = Item()


@dataclass
class News:
    """What a batch changed besides counts."""

    items: set[int] = field(default_factory=set)  # whose own entry or lookalikes changed
    everything: bool = False  # any list may have changed
    categories: bool = False


class Mirror:
    """Starts from the stored totals, or from a snapshot if those are lost, and follows the log."""

    def __init__(self, store: Store, settings: Settings, snapshot: Snapshot | None = None) -> None:
        self._store = store
        self._settings = settings
        self.epoch = f"{nonce():x}"
        if snapshot:
            self.cursor, rows = snapshot.cursor, recount(snapshot.history, "totals", [0])[0]
        else:
            self.cursor, rows = Table.read(store, Shard("totals", 0))
        self.totals = Totals()
        self.totals.add_rows(list(rows.values()))

        self.catalogue: dict[str, Item] = {}
        self._hidden: Bools = np.zeros(0, bool)
        self._noise: Bools = np.zeros(0, bool)
        self._categories: Int32s = np.zeros(0, np.int32)
        self._category_codes = {"": 0}
        self._pins: dict[int, list[int]] = {}
        self._lookalikes = ContentIndex()
        listed = read_catalogue(store)
        self._item_ids = ItemIds(store)
        self.numbers = self._item_ids.sync(Head.read(store))
        self._stock(listed)

        self._learned, self._learned_version = Learned(), b""
        self._shop: Shop | None = None
        self.reload_model()

    @property
    def shop(self) -> Shop:
        if self._shop is None:
            n_items = len(self.numbers)
            self._hidden, self._noise = grown(self._hidden, n_items), grown(self._noise, n_items)
            self._shop = Shop(
                sales=self.totals.sales(n_items),
                item_ids=self.numbers.ids,
                hidden=self._hidden,
                noise=self._noise,
                pins=self._pins,
                lookalikes=self._lookalikes.neighbours if self.catalogue else None,
                learned=self._learned,
                list_length=self._settings.list_length,
                similarity=self._settings.similarity,
            )
        return self._shop

    def categories(self) -> Labels:
        codes = grown(self._categories, len(self.numbers)) - 1
        return Labels(codes, list(self._category_codes)[1:])

    def apply(self, changes: Changes) -> News:
        """Reads from Redis first, so that a failure leaves the mirror as it was."""
        self._shop = None
        knows_items = changes.entries[-1].item_ids <= len(self.numbers)
        if not knows_items and self._item_ids.sync(Head.read(self._store)) is not self.numbers:
            raise Lost
        has_new_model = Notice.MODEL in changes.notices and self.reload_model()
        self.totals.add(changes.orders, changes.feedback)
        news = self._stock(changes.catalogue)
        news.everything |= has_new_model
        self.cursor = changes.end
        return news

    def reload_model(self) -> bool:
        """Says whether there was a new one."""
        blob = Blob(self._store, LEARNED)
        version = blob.version()
        if version == self._learned_version:
            return False
        stored = blob.read()
        self._learned = Learned.from_bytes(stored) if stored else Learned()
        self._learned_version, self._shop = version, None
        return True

    def _stock(self, items: dict[str, Item]) -> News:
        news = News()
        if not items:
            return news
        n_items = len(self.numbers)
        self._hidden, self._noise = grown(self._hidden, n_items), grown(self._noise, n_items)
        self._categories = grown(self._categories, n_items)
        by_number = {self.numbers[item_id]: item for item_id, item in items.items()}
        for (item_id, item), number in zip(items.items(), by_number, strict=True):
            was = self.catalogue.get(item_id, UNLISTED)
            news.everything |= (item.hidden, item.noise) != (was.hidden, was.noise)
            news.categories |= item.best_category != was.best_category
            self._hidden[number], self._noise[number] = item.hidden, item.noise
            codes = self._category_codes
            self._categories[number] = codes.setdefault(item.best_category, len(codes))
            if item.pinned != was.pinned:
                self._pins[number] = [self.numbers[pin] for pin in item.pinned]
                news.items.add(number)
        self.catalogue |= items
        news.items.update(self._lookalikes.update(by_number).tolist())
        return news
