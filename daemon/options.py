"""Turns settings into a command's flags, and fills them from the environment and cobuy.toml."""

import functools
import tomllib
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from cobuy.errors import CobuyError
from daemon.settings import EVERYTHING, Settings

Command = Callable[..., None]
Decorator = Callable[[Command], Command]
DEFAULT_CONFIG = Path("cobuy.toml")

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")


def with_settings(*names: str) -> Decorator:
    """Give a command a flag for each named setting, and pass them as `settings`."""
    flags = [*map(setting_flag, names), _config_option]
    return flag_group("settings", Settings, flags, names)


def given(names: Sequence[str]) -> dict[str, Any]:
    """Those of the running command's settings that a flag, a variable or the file sets."""
    context = click.get_current_context()
    return {
        name: context.params[name]
        for name in names
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }


def flag_name(name: str) -> str:
    return "--" + name.replace("_", "-")


def flag_group(
    keyword: str, kind: Any, flags: Sequence[Decorator], names: Sequence[str] = ()
) -> Decorator:
    """Give a command some flags, and pass their values as one dataclass under a keyword."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            values = {name: arguments.pop(name) for name in names or kind.__dataclass_fields__}
            command(**{keyword: kind(**values)}, **arguments)

        decorated: Command = run
        for flag in reversed(flags):
            decorated = flag(decorated)
        return decorated

    return decorate


def setting_flag(name: str) -> Decorator:
    field = Settings.__dataclass_fields__[name]
    return click.option(
        flag_name(name),
        envvar=f"COBUY_{name.upper()}",
        default=field.default,
        show_default=bool(field.default),
        multiple=_is_repeatable(name),
        is_flag=isinstance(field.default, bool) or None,
        **field.metadata,
    )


def _read_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path is None and not DEFAULT_CONFIG.exists():
        return
    path = path or DEFAULT_CONFIG
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise CobuyError(f"{path} can't be read as TOML: {error}") from error
    context.default_map = {}
    for key, value in document.items():
        name = key.replace("-", "_")
        if name not in EVERYTHING:
            guess = "".join(get_close_matches(name, EVERYTHING, n=1))
            remedy = f"did you mean {guess}?" if guess else "see `cobuy run --help`"
            raise CobuyError(f"{path} has an unknown setting {key!r}; {remedy}")
        words = _words(value)
        if isinstance(Settings.__dataclass_fields__[name].metadata["type"], click.Path):
            words = [str(path.parent / Path(word).expanduser()) for word in words]
        context.default_map[name] = words if _is_repeatable(name) else ",".join(words)


def _words(value: object) -> list[str]:
    """A TOML value as one would type it, so that it is checked as a flag is."""
    if isinstance(value, dict):
        return [f"{left}={right}" for left, right in value.items()]
    return list(map(str, value if isinstance(value, list) else [value]))


def _is_repeatable(name: str) -> bool:
    return isinstance(getattr(Settings, name), tuple)


_config_option = click.option(
    "--config",
    envvar="COBUY_CONFIG",
    type=click.Path(path_type=Path),
    is_eager=True,
    expose_value=False,
    callback=_read_config,
    help="A settings file.  [default: cobuy.toml, if it exists]",
)
