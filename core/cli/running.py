"""A command that builds a job from its flags, runs it and prints the result."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from ..errors import TokenloupeError
from ..formats import repair
from ..jobs.job import Job, options_of
from ..resolve.lookup import Resolver
from ..text.decoding import detect_encoding, is_guess
from ..text.fidelity import gains_replacements
from . import flags
from .commands import Command
from .output import note, progress_bar, report

FORMATS = ("table", "json", "csv", "markdown", "latex")
MAX_TEXT_BYTES = 8 << 20


def job_type(command: Command) -> type[Job]:
    module, name = command.job.split(".")
    return getattr(import_module(f"..jobs.{module}", __package__), name)


def parameters(command: Command) -> list[click.Parameter]:
    options = {option.name: option for option in options_of(job_type(command))}
    return [
        *(flags.to_argument(options[name], usage) for name, usage in command.arguments.items()),
        *(flags.to_flag(option) for name, option in options.items() if name not in command.arguments),
        click.Option(
            ["--format", "format_"],
            type=click.Choice(FORMATS, case_sensitive=False),
            default="table",
            help="JSON is a list of rows. JSON and CSV have every column.",
        ),
    ]


def explain_arguments(command: Command) -> list[str]:
    options = {option.name: option for option in options_of(job_type(command))}
    return [f"{usage}: {options[name].help}" for name, usage in command.arguments.items()]


def run(command: Command, format_: str, **values: Any) -> None:
    if "text" in values:
        values["text"] = _read_text(values["text"])
    job = job_type(command)(**flags.given_values(values))
    with progress_bar(in_bytes=command.counts_bytes) as show:
        result = job.run(Resolver(), show)
    report(result.rows, result.shown, format_, result.caption)
    note(result.notes)
    if result.saved_as is not None:
        note([f"Saved as {result.saved_as}. `tokenloupe app` shows it."])
    if result.failure:
        raise result.failure
    if result.failed_check:
        note([result.failed_check])
        sys.exit(1)


def _read_text(argument: str) -> str:
    given = _standard_input() if argument == "-" else argument
    if (text := repair(given)) != given:  # The locale could not decode the argument.
        text = os.fsencode(given).decode(errors="replace")
    if gains_replacements(given, text):
        note(["Replaced what is not valid Unicode with U+FFFD."])
    return text


def _standard_input() -> str:
    data = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise TokenloupeError(
            f"tokenize takes {MAX_TEXT_BYTES >> 20} MiB at most. Count more with `tokenloupe measure`."
        )
    encoding = detect_encoding(data) or "utf-8"
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise TokenloupeError(
            f"Standard input is not {encoding.upper()} (byte {error.start:,}). Save the text as UTF-8."
        ) from error
    if is_guess(encoding):
        note([f"Standard input is not UTF-8. It was read as {encoding}, which is a guess."])
    return text
