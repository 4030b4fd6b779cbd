"""The `tokenloupe` command. Each subcommand is a module that imports its libraries when it runs."""

import io
import sys

import typer

from ..errors import TokenloupeError
from . import app, build, diff, fetch, listing, measure, tokenize, vocab

cli = typer.Typer(
    help="Compare LLM tokenizers: how each cuts a text, what it costs, and what its vocabulary holds.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
cli.command("app", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(app.run)
cli.command("list")(listing.run)
cli.command("tokenize")(tokenize.run)
cli.command("measure")(measure.run)
cli.command("vocab")(vocab.run)
cli.command("diff")(diff.run)
cli.command("build")(build.run)
cli.command("fetch")(fetch.run)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        cli(prog_name="tokenloupe")
    except TokenloupeError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
