"""`cobuy mine`: the rules of a file, with no server."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np

from cobuy.baskets import Baskets, History
from cobuy.events import Item
from cobuy.mining.thresholds import Thresholds
from consumers.files import FileOptions, read_catalogue, read_history
from consumers.files.apart import read_apart
from daemon.commands.file_options import show_report, with_file_options
from daemon.commands.rule_analysis import analyse, thresholds_of
from daemon.commands.rule_options import RuleOptions, with_rule_options
from daemon.options import INPUT_FILE, with_settings
from daemon.settings import MINING, Settings
from daemon.terminal import progress


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Mining makes no cycles, and looking for them, now or at exit, is a tenth of its time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def _not_importable(name: str) -> Iterator[None]:
    modules: dict[str, Any] = sys.modules
    modules.setdefault(name, None)
    try:
        yield
    finally:
        if modules[name] is None:
            del modules[name]


def _load_numba() -> None:
    """What numba does before its first kernel."""
    from numba.core.registry import cpu_target

    # Its test for a BLAS would import all of scipy.linalg, which mining never uses.
    with _not_importable("scipy.linalg.cython_blas"):
        cpu_target.target_context.refresh()


def _load_kernels() -> None:
    from cobuy.mining.miner import mine_itemsets

    basket = Baskets(np.array([0, 2], np.int64), np.array([0, 1], np.int32))
    list(mine_itemsets(basket, ["a", "b"], Thresholds(min_count=1)))


@click.command()
@click.argument("file", type=INPUT_FILE)
@click.option("--catalogue", type=INPUT_FILE, help="A file of names, categories and prices.")
@with_settings(*MINING)
@with_rule_options
@with_file_options
@_without_garbage_collection()
def mine(
    settings: Settings,
    file: Path,
    catalogue: Path | None,
    rule_options: RuleOptions,
    file_options: FileOptions,
) -> None:
    """Mine the association rules of a file of orders.

    With no --min-support or --min-count, cobuy chooses the thresholds and says which.
    """
    thresholds = thresholds_of(settings)
    read = partial(_read, file, catalogue, rule_options, file_options)
    history, items = read_apart(read, _load_numba, _load_kernels)
    analyse(history, items, thresholds, rule_options)


def _read(
    file: Path, catalogue: Path | None, rule_options: RuleOptions, file_options: FileOptions
) -> tuple[History, dict[str, Item]]:
    with progress(f"Reading {file.name}") as report_progress:
        history, report = read_history(file, file_options, report_progress)
    show_report(report)
    if catalogue:
        spelling = FileOptions(encoding=file_options.encoding, decimal=file_options.decimal)
        return history, read_catalogue(catalogue, spelling)
    if rule_options.needs_catalogue or ("name" in report.columns and not rule_options.as_json):
        return history, read_catalogue(file, file_options)
    return history, {}
