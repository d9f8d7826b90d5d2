"""Other recommenders as contenders: `implicit`'s models, EASE and personal frequency."""

from collections.abc import Callable, Sequence

import implicit
import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_matrix

from cobuy.baskets import History, Orders
from cobuy.counting.clock import WEIGHT, Measure
from cobuy.evaluation.cases import Case
from cobuy.evaluation.contenders import BestSellers
from cobuy.evaluation.measures import CUTOFF, Answer
from cobuy.ranking.learning.fading import weights_of

EASE_ITEMS = 6_000
EASE_RIDGE = 5.0
NEIGHBOURS = 200


class Peer(BestSellers):
    """Scores all items for a cart. A known customer's own shares are added, times `personal`."""

    tasks = ("cart", "known", "item")

    def __init__(self, personal: float = 1.0) -> None:
        self.personal = personal

    def fit(self, history: History) -> None:
        super().fit(history)
        orders, self.n_items = history.orders, len(history.item_ids)
        self._codes = {name: code for code, name in enumerate(orders.customers.names)}
        known = np.flatnonzero(orders.customers.codes >= 0)
        placed = csr_matrix(
            (weights_of(orders, Measure(0, 120))[known], (orders.customers.codes[known], known)),
            (len(self._codes), len(orders)),
        )
        self._bought = placed @ self.matrix(orders, np.ones(len(orders)))
        self.fit_orders(orders)

    def fit_orders(self, orders: Orders) -> None:
        pass

    def scores(self, cart: list[int]) -> np.ndarray:
        return np.zeros(self.n_items)

    def answers(self, cases: Sequence[Case]) -> list[Answer]:
        return [self._answer(case) for case in cases]

    def matrix(self, orders: Orders, weights: np.ndarray) -> csr_matrix:
        baskets = orders.baskets
        values = weights.repeat(baskets.sizes).astype(np.float32)
        return csr_matrix(
            (values, baskets.items, baskets.offsets), (len(orders), self.n_items), copy=True
        )

    def _answer(self, case: Case) -> Answer:
        scores = self.scores(case.items)
        scores[case.items] = 0
        if case.customer:
            own = self._bought[self._codes[case.customer]]
            scores /= max(np.maximum(scores, 0).sum(), 1e-9)
            scores[own.indices] += self.personal * own.data / max(own.data.sum(), 1e-9)
            scores[case.items] = 0
        best = np.flatnonzero(scores > 0)
        if len(best) > CUTOFF:
            best = best[np.argpartition(-scores[best], CUTOFF)[:CUTOFF]]
        return self.filled(case, best[np.argsort(-scores[best])].tolist())


class PersonalFrequency(Peer):
    name = "personal frequency"
    tasks = ("known", "next")


class Ease(Peer):
    """Dense EASE on the best sellers, with orders weighed by size and age as cobuy weighs them."""

    name = "EASE"

    def fit_orders(self, orders: Orders) -> None:
        weights = weights_of(orders, WEIGHT)
        totals = np.bincount(orders.baskets.items, weights.repeat(orders.baskets.sizes))
        self._items = np.argsort(-totals)[: min(EASE_ITEMS, np.count_nonzero(totals))]
        self._places = dict(zip(self._items.tolist(), range(len(self._items)), strict=True))
        matrix = self.matrix(orders, np.sqrt(weights))[:, self._items]
        gram = (matrix.T @ matrix).toarray()
        gram[np.diag_indices_from(gram)] += EASE_RIDGE
        upper = lapack.spotri(lapack.spotrf(gram, overwrite_a=True)[0], overwrite_c=True)[0]
        self._weights = np.ascontiguousarray(-(upper + upper.T) / upper.diagonal())
        np.fill_diagonal(self._weights, 0)

    def scores(self, cart: list[int]) -> np.ndarray:
        scores = np.zeros(self.n_items)
        rows = [self._places[item] for item in cart if item in self._places]
        scores[self._items] = self._weights[rows].sum(axis=0)
        return scores


class ImplicitKnn(Peer):
    def __init__(self, name: str, model: Callable[..., object], personal: float) -> None:
        super().__init__(personal)
        self.name, self._model = f"implicit {name}", model

    def fit_orders(self, orders: Orders) -> None:
        model = self._model(K=NEIGHBOURS, num_threads=1)
        model.fit(self.matrix(orders, np.ones(len(orders))).astype(float), show_progress=False)
        self._similarity = model.similarity

    def scores(self, cart: list[int]) -> np.ndarray:
        rows = self._similarity[cart]
        return np.bincount(rows.indices, rows.data, self.n_items).astype(float)


class ImplicitAls(Peer):
    name = "implicit ALS"

    def fit_orders(self, orders: Orders) -> None:
        self._model = implicit.cpu.als.AlternatingLeastSquares(
            factors=64, alpha=10, iterations=10, random_state=0, num_threads=1
        )
        self._model.fit(self.matrix(orders, np.ones(len(orders))), show_progress=False)

    def scores(self, cart: list[int]) -> np.ndarray:
        row = csr_matrix((np.ones(len(cart), np.float32), cart, [0, len(cart)]), (1, self.n_items))
        return self._model.item_factors @ self._model.recalculate_user(0, row)


def knn_peers(personal: float) -> list[Peer]:
    models = implicit.nearest_neighbours
    return [
        ImplicitKnn("cosine", models.CosineRecommender, personal),
        ImplicitKnn("BM25", models.BM25Recommender, personal),
    ]
