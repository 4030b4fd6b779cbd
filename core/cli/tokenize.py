"""tokenloupe tokenize"""

import os
import sys
from typing import Annotated

import typer

from .. import fidelity, loading
from ..errors import TokenloupeError
from ..formats import Token, repaired
from ..formats.lines import decoded
from . import options
from .options import Format
from .output import note, report

MAX_TEXT_BYTES = 8 << 20


def run(
    text: Annotated[
        str, typer.Argument(metavar="TEXT", help="The text, or - to read UTF-8 from standard input.")
    ],
    tokenizers: options.Tokenizers,
    special: Annotated[
        bool, typer.Option("--special", help="Read text such as <|endoftext|> as that token.")
    ] = False,
    bos_eos: Annotated[
        bool, typer.Option("--bos-eos", help="Add the tokens that go around a document.")
    ] = False,
    pattern: options.Pattern = None,
    special_tokens: options.SpecialTokens = None,
    lowercase: options.Lowercase = None,
    pre_tokenizer: options.PreTokenizer = None,
    format_: options.Output = Format.table,
) -> None:
    """Show how each tokenizer cuts a text.

    \b
    tokenloupe tokenize "Goedemorgen, wereld" -t gpt2 -t llama3
    tokenloupe tokenize - -t ./tokenizer.json --format json < notes.txt
    """
    given = _standard_input() if text == "-" else text
    if (text := repaired(given)) != given:  # The locale could not decode the argument.
        text = os.fsencode(given).decode(errors="replace")
    if text.count("\ufffd") > given.count("\ufffd"):
        note(["Replaced what is not valid Unicode with U+FFFD."])
    settings = options.settings(pattern, special_tokens, lowercase, pre_tokenizer)
    rows = []
    for name in tokenizers:
        tokenizer = loading.build(loading.locate(name, settings))
        ids = tokenizer.encode(text, special=special)
        checked = fidelity.check(tokenizer, text, ids)
        ids = [*tokenizer.around[0], *ids, *tokenizer.around[1]] if bos_eos else ids
        pieces = {token_id: _piece(tokenizer.token(token_id)) for token_id in set(ids)}
        rows.append(
            {
                "tokenizer": tokenizer.name,
                "count": len(ids),
                "ids": ids,
                "pieces": [pieces[token_id] for token_id in ids],
                "exact": checked.exact,
                "lost_share": checked.lost_share,
            }
        )
        note(f"{tokenizer.name}: {line}" for line in tokenizer.notes)
    report(rows, ["tokenizer", "count", "exact", "lost_share", "pieces", "ids"], format_)


def _piece(token: Token) -> str:
    """Its text, with \\xNN for a byte that is part of a character. A WordPiece keeps its ##."""
    return (
        token.piece
        if token.piece.encode() == b"##" + token.data
        else token.data.decode(errors="backslashreplace")
    )


def _standard_input() -> str:
    data = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)
    if len(data) > MAX_TEXT_BYTES:
        raise TokenloupeError(
            f"tokenize takes {MAX_TEXT_BYTES >> 20} MiB at most. Count more with `tokenloupe measure`."
        )
    try:
        return decoded(data)
    except UnicodeDecodeError as error:
        raise TokenloupeError(
            f"Standard input is not UTF-8 (byte {error.start:,}). Save the text as UTF-8."
        ) from error
