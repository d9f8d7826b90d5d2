"""The one reader of files: orders, ratings, catalogues, baskets and events.

What reads tables is imported on first use, because polars takes longer to load than a basket
file takes to read.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from os import PathLike
from pathlib import Path

from cobuy.baskets import History
from cobuy.events import Event, Item, ItemUpdate
from cobuy.orders import Books, ItemNumbers, TooLarge, history_of
from consumers.files.baskets import basket_events, basket_history
from consumers.files.formats import Format, format_of
from consumers.files.options import FileOptions
from consumers.files.records import record_events
from consumers.files.report import NOT_BOUGHT, NOT_SOLD, Report
from consumers.files.source import Progress, Source

__all__ = ["FileOptions", "Report", "read_catalogue", "read_events", "read_history"]

BATCH_EVENTS = 10_000
DEFAULTS = FileOptions()

FilePath = str | PathLike[str]


def read_events(
    path: FilePath, options: FileOptions, report: Report, progress: Progress | None = None
) -> Iterator[list[Event]]:
    """The file's events in batches, in bounded memory. The report fills as they are read."""
    source = Source(Path(path), options, progress)
    events = _events(source, report)
    while batch := list(islice(events, BATCH_EVENTS)):
        yield batch
    _refuse_if_unusable(source, report)


def read_history(
    path: FilePath, options: FileOptions = DEFAULTS, progress: Progress | None = None
) -> tuple[History, Report]:
    """What the file's events merge into. Orders in tables and baskets are read as columns."""
    source, report = Source(Path(path), options, progress), Report()
    file_format, history = format_of(source), None
    if file_format is Format.BASKETS:
        history = basket_history(source, report)
    elif file_format is not Format.RECORDS:
        from consumers.files.table_events import table_history

        history = table_history(source, file_format, report)
    if history is None:
        report = Report()
        history = history_of(_events(source, report))
    _refuse_if_unusable(source, report)
    return history, report


def read_catalogue(path: FilePath, options: FileOptions = DEFAULTS) -> dict[str, Item]:
    """What the file says of its items, which a table of orders may also do."""
    books = Books(ItemNumbers())
    for batch in read_events(path, options, Report()):
        for event in batch:
            if isinstance(event, ItemUpdate):
                with suppress(TooLarge):
                    books.merge(event)
    return books.catalogue


def _events(source: Source, report: Report) -> Iterator[Event]:
    file_format = format_of(source)
    if file_format is Format.BASKETS:
        return basket_events(source, report)
    if file_format is Format.RECORDS:
        return record_events(source, report)
    from consumers.files.table_events import table_events

    return table_events(source, file_format, report)


def _refuse_if_unusable(source: Source, report: Report) -> None:
    faults = [reason for reason in report.left_out if reason not in (NOT_BOUGHT, NOT_SOLD)]
    if faults and not report.taken:
        reason = max(faults, key=lambda reason: report.left_out[reason].count)
        example = report.left_out[reason].examples[0]
        remedy = "--column" if report.columns else "--layout, --event-format and --mapping"
        raise source.error(f"has nothing usable: {reason} ({example}); mend it, or see {remedy}")
