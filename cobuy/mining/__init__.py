"""Frequent itemsets and association rules.

`miner` chooses thresholds, `itemsets` finds a `tree` of itemsets with the kernels of `sparse` and
`dense`, and `rules` splits its itemsets. `rule`, `selection` and `thresholds` load no numba.
"""
