"""The six units of compression."""

from dataclasses import dataclass

import pandas as pd

GIB, TIB = 2**30, 2**40


@dataclass(frozen=True)
class Unit:
    """`scale × amount / tokens`, or its reciprocal."""

    amount: str = "bytes"
    scale: float = 1.0
    higher_is_better: bool = True

    def of(self, totals: pd.DataFrame) -> pd.Series:
        amount = totals[self.amount] * self.scale
        return ratio(amount, totals["tokens"]) if self.higher_is_better else ratio(totals["tokens"], amount)


UNITS = {
    "bytes_per_token": Unit(),
    "n_chars/n_tokens": Unit("chars"),
    "g_bytes/b_tokens": Unit(scale=1e9 / GIB),
    "b_tokens/g_bytes": Unit(scale=1e9 / GIB, higher_is_better=False),
    "t_bytes/t_tokens": Unit(scale=1e12 / TIB),
    "t_tokens/t_bytes": Unit(scale=1e12 / TIB, higher_is_better=False),
}


def ratio(top: pd.Series, bottom: pd.Series) -> pd.Series:
    """Divide, with null where the divisor is 0."""
    return top / bottom.where(bottom != 0)
