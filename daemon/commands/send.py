"""`cobuy send`: a file into Kafka."""

import time
from contextlib import closing
from itertools import chain
from pathlib import Path

import click
from click.core import ParameterSource

from cobuy.errors import CobuyError
from cobuy.events import Kind, Signal
from consumers.decoding import encode
from consumers.files import FileOptions, Report, read_events
from daemon.commands.file_options import show_report, with_file_options
from daemon.options import INPUT_FILE, flag_name, with_settings
from daemon.settings import KAFKA, Number, Settings
from daemon.terminal import progress


@click.command()
@click.argument("file", type=INPUT_FILE)
@click.option("--rate", type=Number(0, min_open=True), help="Events a second, at most.")
@with_settings(*KAFKA)
@with_file_options
def send(settings: Settings, file: Path, rate: float | None, file_options: FileOptions) -> None:
    """Publish a file's orders to Kafka, one event each."""
    from consumers.kafka_clients import Brokers

    if not settings.kafka:
        raise click.UsageError("Give the brokers with --kafka HOST:PORT.")
    _check_daemon_can_read("event_format", "mapping")
    brokers, report = Brokers(**settings.pick(KAFKA)), Report()
    failures: list[Exception] = []
    sent = 0
    with (
        brokers.explained(),
        closing(brokers.producer()) as producer,
        progress("Sending") as advance,
    ):
        started = time.monotonic()
        for event in chain.from_iterable(read_events(file, file_options, report, advance)):
            if isinstance(event, Signal) and event.kind >= Kind.LOWEST_RATING:
                _check_daemon_can_read("rating_scale")
            if rate and (early := started + sent / rate - time.monotonic()) > 0:
                time.sleep(early)
            producer.send(settings.topic, encode(event)).add_errback(failures.append)
            sent += 1
            if failures:
                break
        producer.flush()
        if failures:
            raise failures[0]
    show_report(report)
    click.echo(f"Sent {sent:,} events to {settings.topic}.")


def _check_daemon_can_read(*names: str) -> None:
    """A flag describes the file alone, but a variable or cobuy.toml also describes the topic."""
    context = click.get_current_context()
    for name in names:
        is_usual = context.params[name] == getattr(FileOptions, name)
        if not is_usual and context.get_parameter_source(name) is not ParameterSource.COMMANDLINE:
            raise CobuyError(
                f"send writes cobuy's own events, which a daemon with this {name} would misread; "
                f"use `cobuy import`, or give {flag_name(name)} as a flag if only the file has it"
            )
