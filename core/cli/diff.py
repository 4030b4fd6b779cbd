"""tokenloupe diff"""

import json
from typing import Annotated

import typer

from .. import loading
from . import options
from .options import Format
from .output import note, report

COLUMNS = ["stage", "summary", "example", "ids_a", "ids_b", "option"]
_HELP = "A catalog id, model, Hub id, file or folder."


def run(
    first: Annotated[str, typer.Argument(metavar="A", help=_HELP)],
    second: Annotated[str, typer.Argument(metavar="B", help=_HELP)],
    pattern: options.Pattern = None,
    special_tokens: options.SpecialTokens = None,
    lowercase: options.Lowercase = None,
    pre_tokenizer: options.PreTokenizer = None,
    format_: options.Output = Format.table,
) -> None:
    """Say why two tokenizers cut text differently, with an example for each stage.

    \b
    tokenloupe diff bert-cased bert-uncased
    tokenloupe diff gpt2 ./converted/tokenizer.json --format json
    tokenloupe diff gpt2 ./ranks.tiktoken --pattern gpt2
    """
    from ..diff import diff

    settings = options.settings(pattern, special_tokens, lowercase, pre_tokenizer)
    a, b = (loading.build(loading.locate(name, settings)) for name in (first, second))
    note([f"A is {a.name}, and B is {b.name}."])
    note(f"{tokenizer.name}: {line}" for tokenizer in (a, b) for line in tokenizer.notes)
    found = diff(a, b)
    rows = found.rows()
    if format_ is not Format.table:
        report(rows, COLUMNS, format_)
    elif rows:  # The long column goes last, and quotes show where an example's spaces are.
        shown = [
            row | {"example": row["example"] and json.dumps(row["example"], ensure_ascii=False)}
            for row in rows
        ]
        report(shown, ["stage", "example", "option", "ids_a", "ids_b", "summary"], format_)
    if not rows:
        note(["No difference found.", found.compared])
