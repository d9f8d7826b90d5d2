"""`cobuy classify`: missing categories, by k-NN."""

from pathlib import Path

import click

from consumers.files import FileOptions, read_catalogue
from daemon.commands.file_options import with_file_options
from daemon.options import INPUT_FILE, json_option, with_settings
from daemon.settings import STORE, Settings
from daemon.shop import open_shop
from daemon.terminal import note, print_json, print_table, progress
from store import catalogue as stored


@click.command()
@click.argument("file", required=False, type=INPUT_FILE)
@with_settings(*STORE)
@with_file_options
@json_option
def classify(
    settings: Settings, file: Path | None, file_options: FileOptions, as_json: bool
) -> None:
    """Show the error of each k, and the category inferred for each item that has none.

    It reads the shop's catalogue, whose categories the daemon fills in by itself, or a file.
    """
    from cobuy.catalogue.inference import infer_categories

    if file:
        catalogue = read_catalogue(file, file_options)
    else:
        with open_shop(settings) as store:
            catalogue = stored.read_catalogue(store)
    with progress("Classifying"):
        inference = infer_categories(catalogue)
    if as_json:
        print_json(inference)
        return
    errors = [
        (k, error, "chosen" if k == inference.k else "") for k, error in inference.errors.items()
    ]
    print_table(("k", "held-out error", ""), errors)
    click.echo()
    print_table(
        ("item", "name", "inferred category", "share of votes"),
        [
            (a.item_id, catalogue[a.item_id].name, a.category, a.share)
            for a in inference.assignments
        ],
    )
    note(f"Inferred {len(inference.assignments):,} categories among {len(catalogue):,} items.")
