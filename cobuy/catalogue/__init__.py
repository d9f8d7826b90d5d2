"""What items are like, apart from their sales: nearest neighbours and classification.

`index` and `classifier` both put `features` into a `search`. That weighs them in a `space`, finds
candidates in `postings`, and ranks those by `similarity`.
"""
