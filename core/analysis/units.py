"""The six units of compression, and amounts in plain words."""

from dataclasses import dataclass

import pandas as pd

GIB, TIB = 2**30, 2**40


@dataclass(frozen=True)
class Unit:
    """`scale × amount / tokens`, or its reciprocal."""

    label: str
    definition: str
    amount: str = "bytes"
    scale: float = 1.0
    higher_is_better: bool = True

    @property
    def direction(self) -> str:
        return "higher is better" if self.higher_is_better else "lower is better"

    def of(self, totals: pd.DataFrame) -> pd.Series:
        amount = totals[self.amount] * self.scale
        return ratio(amount, totals["tokens"]) if self.higher_is_better else ratio(totals["tokens"], amount)


UNITS = {
    "bytes_per_token": Unit("Bytes per token", "UTF-8 bytes of text for each token"),
    "n_chars/n_tokens": Unit("Characters per token", "Code points of text for each token", "chars"),
    "g_bytes/b_tokens": Unit("GiB per billion tokens", "GiB of text in 10⁹ tokens", scale=1e9 / GIB),
    "b_tokens/g_bytes": Unit(
        "Billion tokens per GiB", "10⁹ tokens in a GiB of text", scale=1e9 / GIB, higher_is_better=False
    ),
    "t_bytes/t_tokens": Unit("TiB per trillion tokens", "TiB of text in 10¹² tokens", scale=1e12 / TIB),
    "t_tokens/t_bytes": Unit(
        "Trillion tokens per TiB", "10¹² tokens in a TiB of text", scale=1e12 / TIB, higher_is_better=False
    ),
}


def ratio(top: pd.Series, bottom: pd.Series) -> pd.Series:
    """Null where the divisor is 0."""
    return top / bottom.where(bottom != 0)


def spoken(count: float) -> str:
    """1,234,567 is "1.23 million"."""
    for size, word in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if (scaled := float(f"{count / size:.3g}")) >= 1:
            return f"{scaled:,g} {word}"
    return f"{count:,.0f}"


def listed(names: list[str], limit: int = 3) -> str:
    """ "a, b and c", or "a, b, c and 4 more"."""
    if len(names) > limit + 1:
        names = [*names[:limit], f"{len(names) - limit} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
