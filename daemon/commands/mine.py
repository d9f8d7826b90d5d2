"""`cobuy mine`: the rules of a file, with no server."""

import gc
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from consumers.files import FileOptions, read_catalogue, read_history
from daemon.commands.file_options import show_report, with_file_options
from daemon.commands.rule_options import RuleOptions, analyse, thresholds_of, with_rule_options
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
    """What numba does before its first kernel, which can overlap with reading the file."""
    from numba.core.registry import cpu_target

    # Its test for a BLAS would import all of scipy.linalg, which mining never uses.
    with _not_importable("scipy.linalg.cython_blas"):
        cpu_target.target_context.refresh()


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
    with ThreadPoolExecutor(1) as meanwhile, progress(f"Reading {file.name}") as report_progress:
        meanwhile.submit(_load_numba)
        history, report = read_history(file, file_options, report_progress)
    show_report(report)
    items = {}
    if catalogue:
        items = read_catalogue(catalogue, FileOptions(encoding=file_options.encoding))
    elif rule_options.needs_catalogue or ("name" in report.columns and not rule_options.as_json):
        items = read_catalogue(file, file_options)
    analyse(history, items, thresholds, rule_options)
