"""`make bench`: run the benchmarks, and rewrite their tables in docs/benchmarks.md."""

import re
import subprocess
import sys
from pathlib import Path

import click

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"
HEADERS = dict(re.findall(r"<!-- begin (\w+) -->\n(.*\n.*\n)", PAGE.read_text()))


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(HEADERS))
def main(names: tuple[str, ...]) -> None:
    for name in names or HEADERS:
        print(f"\n{name}\n{HEADERS[name]}", end="", flush=True)
        rows = HEADERS[name]
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as benchmark:
            for row in benchmark.stdout:
                print(row, end="", flush=True)
                rows += row
        if benchmark.returncode:
            raise click.ClickException(f"the benchmark {name} failed; its table is unchanged")
        before, begin, rest = PAGE.read_text().partition(f"<!-- begin {name} -->\n")
        PAGE.write_text(before + begin + rows + rest[rest.index("\n<!-- end -->") :])


if __name__ == "__main__":
    main()
