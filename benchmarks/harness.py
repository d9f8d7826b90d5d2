"""What every benchmark shares: the data folder, timing, and the shape of a result."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

DATA = Path(os.environ.get("COBUY_BENCH_DATA", Path(__file__).parents[2] / "shared" / "data"))


@dataclass(frozen=True)
class Figure:
    """One row of the results table. Each cell is text with its unit."""

    what: str
    cobuy: str
    beside: str = ""
    ratio: str = ""

    def __str__(self) -> str:
        return f"| {self.what} | {self.cobuy} | {self.beside} | {self.ratio} |"


def data_file(name: str) -> Path:
    path = DATA / name
    if not path.exists():
        raise SystemExit(f"{path} is missing; set COBUY_BENCH_DATA to the folder that holds it")
    return path


def best_of(repeats: int, work: Callable[[], object]) -> float:
    """The shortest of several runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def main(run: Callable[[], Iterable[Figure]]) -> None:
    # Child processes keep their bytecode, as an ordinary installation does.
    os.environ["PYTHONDONTWRITEBYTECODE"] = ""
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(Path(tempfile.gettempdir(), "cobuy-bytecode")))
    for figure in run():
        print(figure, flush=True)
