"""Recommendations from purchases: read them with `Recommender`, or mine your own baskets."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cobuy.catalogue.classifier import KnnClassifier as KnnClassifier
    from cobuy.errors import CobuyError as CobuyError
    from cobuy.mining.lists import association_rules as association_rules
    from cobuy.mining.lists import frequent_itemsets as frequent_itemsets
    from cobuy.serving.recommender import AsyncRecommender as AsyncRecommender
    from cobuy.serving.recommender import Recommender as Recommender

# Loaded on first use, so that an app which only reads lists never imports numba.
_HOMES = {
    "AsyncRecommender": "cobuy.serving.recommender",
    "CobuyError": "cobuy.errors",
    "KnnClassifier": "cobuy.catalogue.classifier",
    "Recommender": "cobuy.serving.recommender",
    "association_rules": "cobuy.mining.lists",
    "frequent_itemsets": "cobuy.mining.lists",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cobuy' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
