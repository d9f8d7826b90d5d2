"""The background work of ranking. Each part takes a `History` and bounds its own cost.

- `learn` makes the model's `tables`, from `ease`, `ratings` and `traits`.
- `tune` fits the blend: `tuning` judges what `fitting` finds by `regression`.
- `panel` samples customers' `tastes` for user k-NN.
"""

from cobuy.ranking.learning.tables import learn
from cobuy.ranking.learning.tastes import panel
from cobuy.ranking.learning.tuning import Tuning, tune
from cobuy.ranking.model import Blend, Learned

__all__ = ["Blend", "Learned", "Tuning", "learn", "panel", "tune"]
