"""The two kinds of write. Each is one script in one hash slot, and safe to send twice."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import methodcaller
from secrets import randbits
from typing import Any

from cobuy.batches import batched, by_weight
from store.errors import Conflict
from store.redis_store import Store

Command = tuple[Any, ...]  # name, key, arguments

BYTES_PER_WRITE = 200_000  # takes Redis about a millisecond, as it copies them several times
MAX_ARGUMENTS = 4_000  # Lua can unpack no more than 8,000

_IF_UNCHANGED = """
local found = redis.call('GET', KEYS[1]) or ''
if found == ARGV[2] then return 1 end
if found ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2])
local at = 3
for key = 2, #KEYS do
    local last = at + 1 + ARGV[at + 1]
    redis.call(ARGV[at], KEYS[key], unpack(ARGV, at + 2, last))
    at = last + 1
end
return 1"""

_IF_IN_TIME = """
local now = redis.call('TIME')
if now[1] * 1000 + now[2] / 1000 > tonumber(ARGV[#ARGV]) then return 0 end
for at, key in ipairs(KEYS) do
    if ARGV[at] == '' then redis.call('DEL', key) else redis.call('SET', key, ARGV[at]) end
end
return 1"""


@dataclass(frozen=True)
class Guarded:
    """Moves `guard` from `before` to `after` and runs the commands, or does nothing at all.

    `after` must hold a `nonce`, so that no two writes ever leave the same guard.
    """

    guard: str
    before: bytes
    after: bytes
    commands: list[Command] = field(default_factory=list)

    def size(self) -> int:
        return sum(
            len(each) for command in self.commands for each in command if type(each) is bytes
        )

    def script(self) -> Command:
        keys = [self.guard]
        arguments: list[Any] = [self.before, self.after]
        for name, key, *rest in self.commands:
            keys.append(key)
            arguments += (name, len(rest), *rest)
        return ("EVAL", _IF_UNCHANGED, len(keys), *keys, *arguments)


@dataclass(frozen=True)
class Leased:
    """Sets keys, unless Redis's clock has passed the end of the writer's lease. None deletes."""

    deadline: int
    values: Mapping[str, bytes | None]

    def size(self) -> int:
        return sum(map(len, filter(None, self.values.values())))

    def script(self) -> Command:
        values = [value or b"" for value in self.values.values()]
        keys = map(str.encode, self.values)
        return ("EVAL", _IF_IN_TIME, len(values), *keys, *values, self.deadline)


def write(store: Store, writes: Iterable[Guarded | Leased]) -> None:
    """Send writes together, with a pause after large ones in which Redis serves its readers.

    Each stands alone; raises `Conflict` if any was refused.
    """
    for some in by_weight(writes, methodcaller("size"), BYTES_PER_WRITE):
        pipeline = store.pipeline()
        for each in some:
            pipeline.execute_command(*each.script())
        if not all(pipeline.execute()):
            raise Conflict


def spread(name: str, key: str, arguments: Sequence[Any]) -> Iterator[Command]:
    """A command that takes any number of arguments (or pairs), split as Lua needs it."""
    return ((name, key, *part) for part in batched(arguments, MAX_ARGUMENTS))


def nonce() -> int:
    return randbits(63)
