"""The commands under one name, and what happens when one fails."""

import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from headstart import __version__
from headstart.cli.compare import compare
from headstart.cli.demo import demo
from headstart.cli.discover import discover
from headstart.cli.export import export
from headstart.cli.label import label
from headstart.cli.open import open_page
from headstart.cli.predict import predict
from headstart.cli.printing import notify, warning
from headstart.cli.rules import rules
from headstart.errors import InputError

USER_ERROR = 2
# What a shell reports for a program that Ctrl-C ended.
INTERRUPTED = 130


def _hide_types_of_flags(parameters: list[Any]) -> list[Any]:
    """Typer shows <bool> after a flag, as if it took a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if sum(word.partition("=")[0] == "--target" for word in args) > 1:
            raise InputError("--target is given twice. One run takes one column of labels.")
        return super().parse_args(ctx, args)

    def get_params(self, ctx: Any) -> list[Any]:
        return _hide_types_of_flags(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _hide_types_of_flags(super().get_params(ctx))


app = typer.Typer(
    cls=_Group,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("open", cls=_Command, rich_help_panel="Label a table")(open_page)
_PANELS: dict[str, list[Callable[..., None]]] = {
    "Label a table": [label, discover],
    "Use the model": [predict, export],
    "Look at the methods": [rules, compare, demo],
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(cls=_Command, rich_help_panel=panel)(command)


@app.callback(invoke_without_command=True)
def headstart(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Label a few rows of a table, and get it back with every row labeled.

    To try it: headstart open --demo

    Example: headstart open tickets.xlsx
    """
    if version or context.invoked_subcommand is None:
        typer.echo(f"headstart {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user's error is one line."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default", UserWarning)
        # The commands give this advice themselves, with the flag's name.
        warnings.filterwarnings("ignore", ".* missing_label=")
        try:
            # Left to fetch them itself, Typer on Windows expands *, ? and $ even inside quotes.
            words = sys.argv[1:] if arguments is None else arguments
            status = app(words, prog_name="headstart", standalone_mode=False) or 0
        except typer.TyperException as error:
            return _fail(f"{error.format_message()} See --help.")
        except OSError as error:
            named = error.filename and error.strerror
            return _fail(f"{error.filename}: {error.strerror}." if named else str(error))
        except InputError as error:
            return _fail(str(error))
        except MemoryError:
            return _fail("There is not enough memory for this table.")
    if status == INTERRUPTED:
        notify("Interrupted. No file is left half-written.")
    for text in dict.fromkeys(str(found.message) for found in caught):
        notify(warning(text))
    return status


def _fail(text: str) -> int:
    notify(f"Error: {text}")
    return USER_ERROR
