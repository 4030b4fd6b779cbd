"""The `tokenloupe` command. Each subcommand is made from the job that it runs."""

import atexit
import gc
import io
import os
import signal
import subprocess
import sys
from functools import partial

import click

from ..errors import TokenloupeError
from ..paths import ROOT
from .commands import COMMANDS, TASKS


class _Tokenloupe(click.Group):
    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        if (command := COMMANDS.get(name)) is None:
            return None
        examples = "\n".join(
            ["\b", *(f"tokenloupe {name} {example}".strip() for example in command.examples)]
        )
        if name == "app":
            flags = click.Argument(["flags"], nargs=-1, type=click.UNPROCESSED)
            settings = {"ignore_unknown_options": True}
            return click.Command(name, settings, _run_app, [flags], f"{command.summary}\n\n{examples}")
        from . import running

        help_ = "\n\n".join([command.summary, examples, *running.explain_arguments(command)])
        return click.Command(name, None, partial(running.run, command), running.parameters(command), help_)

    def invoke(self, context: click.Context) -> None:
        try:
            super().invoke(context)
        except KeyboardInterrupt:
            sys.exit(130)  # Click would exit with 1, which means that a check failed.

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        for task, commands in TASKS.items():
            with formatter.section(task):
                formatter.write_dl([(f"{name:9}", command.summary) for name, command in commands.items()])


cli = _Tokenloupe(
    "tokenloupe",
    [click.Command(name) for name in COMMANDS],  # The names alone, for "Did you mean".
    help="Compare LLM tokenizers: how each cuts a text, what it costs, and what its vocabulary holds.",
    context_settings={"max_content_width": 100},
)


def _run_app(flags: tuple[str, ...]) -> None:
    server = subprocess.Popen([sys.executable, "-m", "streamlit", "run", str(ROOT / "Home.py"), *flags])
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: server.terminate())
    sys.exit(server.wait())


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
            cli(prog_name="tokenloupe")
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
