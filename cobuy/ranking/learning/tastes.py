"""The panel: a sample of customers' tastes, without their ids, for user k-NN."""

import zlib
from itertools import pairwise

import numpy as np

from cobuy.arrays import Bools, Int64s, grown, offsets_of
from cobuy.baskets import History, Labels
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
    tastes = tastes.take(tastes.sizes > 1)  # with one item, a member has nothing else to offer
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
    """Each member's items, scored by their faded interest."""
    orders, feedback = history.orders, history.feedback
    times = np.concatenate((orders.times, feedback.times))
    items = np.concatenate((orders.baskets.items, feedback.items))
    purchases = np.ones(len(orders.baskets.items), np.float32)
    interests = np.concatenate((purchases, INTEREST[feedback.kinds]))
    sizes = np.append(orders.baskets.sizes, np.ones(len(feedback), np.int64))
    events = Lists.of(sizes, items, interests, 0)  # a list for each order, then for each signal

    seats = _seats(orders.customers, feedback.customers, times)
    seated = np.flatnonzero(seats >= 0)
    seated = seated[np.argsort(seats[seated], kind="stable")]
    faded = events.take(seated).scaled(fading_of(times, HALF_LIFE_DAYS)[seated])
    return faded.pooled(offsets_of(np.bincount(seats[seated]))).merged()


def _seats(first: Labels, second: Labels, times: Int64s) -> Int64s:
    """For each row of both columns, its customer's place in the panel, or -1."""
    names = dict.fromkeys(first.names + second.names)
    code_of = {name: code for code, name in enumerate(names)}
    recoded = np.array([*map(code_of.__getitem__, second.names), -1])
    customers = np.concatenate((first.codes, recoded[second.codes]))

    last_seen = np.full(len(names) + 1, -1)  # the spare place is for guests
    np.maximum.at(last_seen, customers, times)
    members = np.argsort(-last_seen[:-1], kind="stable")[: PAGES * CUSTOMERS_PER_PAGE]
    seats = np.full(len(last_seen), -1)
    seats[members] = np.arange(len(members))
    return np.take(seats, customers)
