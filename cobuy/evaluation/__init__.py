"""Quality on the history of a shop, measured through the code that publishes and serves.

`protocol` puts `cases` to `contenders` and takes `measures` of their answers. cobuy itself answers
from a shop in `memory`.
"""
