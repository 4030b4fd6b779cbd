"""Tokens as rows of a table."""

from collections.abc import Iterable

import pandas as pd

from ..formats import Tokenizer
from ..text.spelling import code_points, readable, token_text

COLUMNS = ["id", "token", "text", "bytes", "code_points"]


def token_table(tokenizer: Tokenizer, ids: Iterable[int]) -> pd.DataFrame:
    """A row for each id, in order."""
    listed = list(ids)
    rows = {
        token.id: (
            token.id,
            readable(token.piece),
            token_text(token.data),
            token.data.hex(" "),
            code_points(token.data),
        )
        for token in map(tokenizer.token, set(listed))
    }
    return pd.DataFrame([rows[token_id] for token_id in listed], columns=COLUMNS)
