"""How a job's options are written on the command line.

An option is `--its-name`, and its type says whether it is a switch, a choice, a number or text, and whether
it can be repeated. `SPELLINGS` has the exceptions.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING
from functools import partial
from types import UnionType
from typing import Any, Union, get_args, get_origin

import click

from ..errors import TokenloupeError
from ..jobs.job import JobOption

SPELLINGS = {
    "tokenizers": ("--tokenizer", "-t"),
    "corpus": ("--corpus", "-c"),
    "output": ("--output", "-o"),
    "special_tokens": ("--special-token",),
}
VALUES = {
    **dict.fromkeys(["tokenizers", "baseline", "like"], "TOKENIZER"),
    **dict.fromkeys(["corpus", "test"], "SOURCE"),
    **dict.fromkeys(["save", "column", "encoding", "pre_tokenizer", "check"], "NAME"),
    "fail_on": "CHECK",
    "output": "PATH",
    "per_document": "FILE",
    "scheduler": "ADDRESS",
    "sample": "SHARE",
    "reference": "LANGUAGE",
    "special_tokens": "TEXT=ID",
}


def to_argument(option: JobOption, usage: str) -> click.Argument:
    return click.Argument(
        [option.name],
        nargs=-1 if usage.endswith("...") else 1,
        required=not usage.startswith("["),
        metavar=usage,
    )


def to_flag(option: JobOption) -> click.Option:
    names = SPELLINGS.get(option.name, (f"--{option.name.replace('_', '-')}",))
    kinds = get_args(option.type) if get_origin(option.type) in (Union, UnionType) else (option.type,)
    containers = {get_origin(kind): get_args(kind) for kind in kinds}
    flag = partial(click.Option, help=option.help)
    if bool in kinds:
        on, off = names[0], f"--no-{names[0][2:]}"
        if option.default is None:
            return flag([f"{on}/{off}", option.name], default=None)
        help_ = f"Don't {option.help[0].lower()}{option.help[1:]}" if option.default else option.help
        name = off if option.default else on
        return flag(
            [name, option.name], flag_value=not option.default, is_flag=True, default=None, help=help_
        )
    flag = partial(
        flag, [*names, option.name], metavar=VALUES.get(option.name), required=option.default is MISSING
    )
    if option.choices:
        return flag(type=click.Choice(option.choices, case_sensitive=False))
    if Mapping in containers:
        number = containers[Mapping][1]
        usage = VALUES.get(option.name, f"[MODEL=]{'TOKENS' if number is int else 'PRICE'}")
        return flag(multiple=True, metavar=usage, callback=partial(_by_name, number))
    if Sequence in containers:
        return flag(multiple=True, help=f"{option.help} Repeat it.")
    return flag(type=int, metavar="N") if int in kinds and str not in kinds else flag()


def _by_name(
    number: Callable[[str], float], context: click.Context, flag: click.Parameter, given: Sequence[str] | None
) -> dict[str | None, float] | None:
    """Read values such as "gpt-5=1.25", for one name, and where the usage allows it "1.25", for the rest."""
    values: dict[str | None, float] = {}
    usage = flag.metavar or ""
    for text in given or ():
        name, _, digits = text.rpartition("=")
        try:
            value = number(digits)
        except ValueError:
            value = None
        if value is None or not (name or usage.startswith("[")):
            raise TokenloupeError(
                f"{flag.opts[0]} takes {usage}, with a plain number such as {number('8192')}, not {text!r}."
            )
        key = (name.strip() or None) if usage.startswith("[") else name
        if key in values and values[key] != value:
            raise TokenloupeError(f"{flag.opts[0]} has two values for one name. Name each, as in gpt-5=8192.")
        values[key] = value
    return values or None


def given_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """Keep the options that the user gave, so that the job's own defaults stand for the rest."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in values.items()
        if value not in (None, ())
    }
