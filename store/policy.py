"""The settings that are stored with a shop, by name."""

from collections.abc import Mapping
from typing import Any

import msgspec

from store.redis_store import Store


def read_policy(store: Store) -> dict[str, Any]:
    return msgspec.json.decode(store.redis.get(policy_key(store)) or b"{}", type=dict)


def write_policy(store: Store, policy: Mapping[str, Any]) -> None:
    store.redis.set(policy_key(store), msgspec.json.encode(policy))


def policy_key(store: Store) -> str:
    return store.key("policy")
