"""The panel: a sample of customers' tastes, without their ids, for user k-NN."""

import zlib
from itertools import pairwise

import numpy as np

from cobuy.arrays import Bools, grown, offsets_of
from cobuy.baskets import History
from cobuy.keys import Keys
from cobuy.ranking.habits import HALF_LIFE_DAYS, INTEREST
from cobuy.ranking.learning.fading import fading_of
from cobuy.ranking.learning.tables import newest
from cobuy.ranking.lists import Lists
from cobuy.ranking.shop import TINY, Publications
from cobuy.serving.cards import PANEL_HEAD, PanelHead, PanelPage, encode
from cobuy.serving.classic import TASTE_LENGTH

PAGES = 10
CUSTOMERS_PER_PAGE = 500


def panel(keys: Keys, history: History, noise: Bools | None = None) -> Publications:
    """The panel's pages, made of the customers who were active last."""
    tastes = _tastes(newest(history))
    if noise is not None:
        tastes = tastes.where(~grown(noise, len(history.item_ids))[tastes.items])
    tastes = tastes.best(TASTE_LENGTH)
    tastes = tastes.scaled(1 / np.maximum(np.sqrt(tastes.sums(tastes.scores**2)), TINY))
    tastes = tastes.take(tastes.sizes > 1)
    pages = []
    for start, end in pairwise([*range(0, len(tastes), CUSTOMERS_PER_PAGE), len(tastes)]):
        page = tastes.take(np.arange(start, end))
        columns = page.sizes.astype(np.int32), page.items, page.scores
        pages.append(encode(PanelPage(*(column.tobytes() for column in columns))))
    head = encode(PanelHead(zlib.crc32(b"".join(pages)), len(pages)))
    return {
        f"{keys.panel_card}{page}": pages[page] if page < len(pages) else None
        for page in range(PAGES)
    } | {keys.panel_card + PANEL_HEAD: head if pages else None}


def _tastes(history: History) -> Lists:
    orders, feedback = history.orders, history.feedback
    names = dict.fromkeys(orders.customers.names + feedback.customers.names)
    code_of = dict(zip(names, range(len(names)), strict=True))
    recoded = np.array([*map(code_of.__getitem__, feedback.customers.names), -1])
    customers = np.concatenate((orders.customers.codes, recoded[feedback.customers.codes]))
    times = np.concatenate((orders.times, feedback.times))

    last_seen = np.full(len(names) + 1, -1)  # the spare place is for guests
    np.maximum.at(last_seen, customers, times)
    members = np.argsort(-last_seen[:-1], kind="stable")[: PAGES * CUSTOMERS_PER_PAGE]
    seats = np.full(len(last_seen), -1)
    seats[members] = np.arange(len(members))

    events = Lists(
        offsets_of(np.append(orders.baskets.sizes, np.ones(len(feedback), np.int64))),
        items := np.concatenate((orders.baskets.items, feedback.items)),
        np.concatenate((np.ones(len(orders.baskets.items), np.float32), INTEREST[feedback.kinds])),
        np.zeros_like(items),
    )
    chosen = np.flatnonzero(seats[customers] >= 0)
    chosen = chosen[np.argsort(seats[customers[chosen]], kind="stable")]
    faded = events.take(chosen).scaled(fading_of(times, HALF_LIFE_DAYS)[chosen])
    return faded.pooled(offsets_of(np.bincount(seats[customers[chosen]]))).merged()
