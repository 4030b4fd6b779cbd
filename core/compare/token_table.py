"""Tokens as rows of a table."""

from collections.abc import Sequence

import pandas as pd

from ..formats import Tokenizer
from ..text import spelling

COLUMNS = ["id", "token", "text", "bytes", "code_points"]


def token_table(tokenizer: Tokenizer, ids: Sequence[int], *, exact: bool = False) -> pd.DataFrame:
    """Make a row for each id, in order. Tokens are spelled for the eye, or with `exact` for a file."""
    spell = spelling.spell_exactly if exact else spelling.spell
    rows = {}
    for id_ in set(ids):
        token = tokenizer.token(id_)
        data = token.data
        rows[id_] = id_, spell(token.piece.encode()), spell(data), data.hex(" "), spelling.code_points(data)
    return pd.DataFrame([rows[id_] for id_ in ids], columns=COLUMNS)
