"""The `tokenloupe` command. Each subcommand is a module that imports its libraries when it runs."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Any

import typer
from typer.core import TyperGroup

from ..errors import TokenloupeError
from . import app, build, design, diff, fetch, listing, measure, questions, tokenize, vocab

TASKS: dict[str, dict[str, Callable[..., None]]] = {
    "Look around": {"app": app.run, "list": listing.run},
    "Count your text": {"tokenize": tokenize.run, "measure": measure.run},
    "Choose a tokenizer": {"rank": questions.rank, "languages": questions.languages},
    "Check a tokenizer": {"vocab": vocab.run, "diff": diff.run},
    "Make a tokenizer": {
        "extend": design.extend,
        "prune": design.prune,
        "train": design.train,
        "convert": design.convert,
    },
    "Keep the catalog": {"fetch": fetch.run, "build": build.run},
}
_PASSING_FLAGS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


class _GroupedByTask(TyperGroup):
    def format_commands(self, context: Any, formatter: Any) -> None:
        for task, names in TASKS.items():
            with formatter.section(task):
                formatter.write_dl(
                    [(f"{name:9}", self.commands[name].get_short_help_str(200)) for name in names]
                )


def _application(only: str | None = None) -> typer.Typer:
    application = typer.Typer(
        cls=_GroupedByTask,
        help="Compare LLM tokenizers: how each cuts a text, what it costs, and what its vocabulary holds.",
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    application.callback()(lambda: None)  # Or a lone command would lose its name.
    commands = {name: run for named in TASKS.values() for name, run in named.items()}
    for name in [only] if only in commands else commands:
        application.command(name, context_settings=_PASSING_FLAGS_ON if name == "app" else None)(
            commands[name]
        )
    return application


cli = _application()


def _leave_memory_to_the_system() -> None:
    """Tie every object into a cycle that is never collected. Freeing a large tokenizer takes a second."""
    everything = gc.get_objects()
    everything.append(everything)
    gc.freeze()


def main() -> None:
    gc.set_threshold(50_000)  # Or the collector keeps walking the libraries and vocabularies as they load.
    atexit.register(_leave_memory_to_the_system)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        try:
            # Typer prepares every option of every command that it is given.
            _application(only=next(iter(sys.argv[1:]), None))(prog_name="tokenloupe")
        finally:
            sys.stdout.flush()  # A short result meets a full disk only here.
    except TokenloupeError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python flushes again as it exits.
        if isinstance(error, BrokenPipeError):  # The reader has all that it wants, as with `head`.
            sys.exit(1)
        what = f"use {error.filename}" if error.filename else "write the output"
        print(f"Error: Can't {what}: {error.strerror or error}.", file=sys.stderr)
        sys.exit(2)
