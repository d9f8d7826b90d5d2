"""`cobuy send`: a file into Kafka."""

import time
from contextlib import closing
from itertools import chain
from pathlib import Path

import click

from consumers.decoding import encode
from consumers.files import FileOptions, Report, read_events
from daemon.commands.file_options import show_report, with_file_options
from daemon.options import INPUT_FILE, with_settings
from daemon.settings import KAFKA, Settings
from daemon.terminal import progress


@click.command()
@click.argument("file", type=INPUT_FILE)
@click.option("--rate", type=click.FloatRange(0, min_open=True), help="Events a second, at most.")
@with_settings(*KAFKA)
@with_file_options
def send(settings: Settings, file: Path, rate: float | None, file_options: FileOptions) -> None:
    """Publish a file's orders to Kafka, one event each."""
    from consumers.kafka_clients import Brokers

    if not settings.kafka:
        raise click.UsageError("Give the brokers with --kafka HOST:PORT.")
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
