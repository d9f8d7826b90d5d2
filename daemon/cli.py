"""The `cobuy` command."""

import re
import signal
import sys
from pkgutil import resolve_name

import click

from cobuy.errors import CobuyError
from daemon.terminal import note

# Only the command that runs is imported, which keeps every other one quick to start.
COMMANDS = {
    "demo": ("demo:demo", "Run the daemon on a simulated shop, with nothing to set up."),
    "run": ("run:run", "Run the daemon."),
    "import": ("load:load", "Load orders, ratings or a catalogue from files."),
    "send": ("send:send", "Publish a file's orders to Kafka."),
    "recommend": ("recommend:recommend", "Show a list, with reasons."),
    "rules": ("rules:rules", "Show the live association rules."),
    "support": ("inspect:support", "Count the orders that hold all the given items."),
    "mine": ("mine:mine", "Mine the rules of a file, with no server."),
    "evaluate": ("evaluate:evaluate", "Measure recommendation quality on a file of orders."),
    "tune": ("tune:tune", "Fit the ranking to the shop's recent orders."),
    "classify": ("classify:classify", "Infer missing categories by k-NN."),
    "item": ("curate:item", "Show an item, block it, mark it as noise or pin items to it."),
    "status": ("inspect:status", "Show the shop's size and health."),
    "rejects": ("inspect:rejects", "Show the latest rejected records."),
    "forget": ("operate:forget", "Erase a customer."),
    "verify": ("operate:verify", "Recount from the ledger and compare with the counters."),
    "rebuild": ("operate:rebuild", "Redo counters and lists from the ledger."),
    "backup": ("operate:backup", "Write the whole shop to a file."),
    "restore": ("operate:restore", "Load a backup into an empty shop."),
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = resolve_name(f"daemon.commands.{COMMANDS[cmd_name][0]}")
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cobuy")
def cobuy() -> None:
    """Recommendations from a stream of purchases: exact counts, fresh lists."""


def main() -> None:
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) == signal.SIG_DFL:  # unwind, so that a private Redis stops too
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    try:
        sys.exit(cobuy(prog_name="cobuy", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        one_line = re.sub(r"\n\s*", " ", error.format_message())
        note(f"cobuy: {one_line} See --help.")
        sys.exit(error.exit_code)
    except (CobuyError, OSError) as error:
        note(f"cobuy: {error}")
        sys.exit(1)
    except click.Abort:
        sys.exit(130)
    except Exception as error:
        from cobuy.connection import RedisErrors
        from daemon.problems import redis_problem

        if not isinstance(error, RedisErrors):
            raise
        note(f"cobuy: {redis_problem(error).text}")
        sys.exit(1)
