"""From counters to published keys: pure functions on arrays.

`publisher` takes a `shop` and packs what `neighbours`, `cold_start`, `customers` and `charts` rank,
all as `lists`. That happens for every order. `learning` runs in the background, and hands the shop
a `model`.
"""
