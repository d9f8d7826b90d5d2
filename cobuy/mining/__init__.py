"""Frequent itemsets and association rules.

`miner` chooses thresholds, `itemsets` finds a `tree` of itemsets with the kernels of `sparse` and
`dense`, and `rules` splits its itemsets. `rule`, `selection` and `thresholds` load no numba.

Python callers come in through `lists`, and `cobuy mine` through `analysis` and `stability`. The
daemon keeps itemsets live with `counter`, and writes what is `published`.
"""
