"""Answers from published keys. Nothing here loads numba, scipy or Kafka.

A call on `recommender` is checked in `request` and goes to `engine`, which takes these steps:

1. Read the `cards` of the cart and the customer into a `context`.
2. Score candidates: by `blend`, or by one of the `classic` methods.
3. Filter them and fill the list up, in `selection`.
4. Turn item numbers into ids, with the `shelf`.
5. If asked, add `reasons`.

Only `recommender` talks to Redis. The steps say what they need, as `plans`.
"""
