"""Tokens, money and context for an amount of text, or for a month of requests."""

import pandas as pd

from ..text.lengths import Lengths
from .units import ratio

AMOUNTS = {
    "KiB": ("bytes", 2**10),
    "MiB": ("bytes", 2**20),
    "GiB": ("bytes", 2**30),
    "TiB": ("bytes", 2**40),
    "characters": ("chars", 1),
}


def budget(
    table: pd.DataFrame, amount: float, unit: str, price: float | pd.Series | None, window: int
) -> pd.DataFrame:
    """A mix's table with `tokens`, their `cost` in money, `windows`, `window_bytes` and `window_chars`.

    `price` is for a million tokens: one for all rows, or each row's own. An unranked tokenizer gets no
    figures: its tokens don't hold the text.
    """
    measure, size = AMOUNTS[unit]
    rates = table[["bytes_per_token", "chars_per_token"]].where(table["rank"].notna(), axis=0)
    tokens = amount * size / rates[f"{measure}_per_token"]
    table = _priced(table.rename(columns={"cost": "tokens_per_byte"}), tokens, price)
    return table.assign(
        price=table["cost"],  # The name that the cost was released with.
        windows=tokens / window,
        window_bytes=(window * rates["bytes_per_token"]).round(),
        window_chars=(window * rates["chars_per_token"]).round(),
    )


def monthly(log: pd.DataFrame, requests: int, price: float | pd.Series | None, window: int) -> pd.DataFrame:
    """Rows of `chat_logs`, with the `tokens` and `cost` of so many requests like those that were counted.

    `over_window` and `tokens_over` are of the log itself. A model that loses text gets no rank or cost.
    One that refuses more requests than another has the mean of different requests, and so no rank.
    """
    overflow = pd.DataFrame(
        [Lengths.from_row(row).overflow(window) for row in log.to_dict("records")], log.index
    )
    mean = ratio(log["tokens"], log["documents"]).where(log["fidelity"] != "loses")
    table = log.drop(columns=["lengths", "length_documents"]).rename(columns={"tokens": "log_tokens"})
    table = table.join(overflow).assign(
        rank=mean.where(log["refused"] == log["refused"].min()).rank(method="min").astype("Int64"),
        tokens_per_request=mean,
        over_window_share=ratio(overflow["over_window"], log["documents"]),
    )
    return _priced(table, mean * requests, price)


def _priced(table: pd.DataFrame, tokens: pd.Series, price: float | pd.Series | None) -> pd.DataFrame:
    prices = pd.Series(price, table.index, dtype=float)
    return table.assign(tokens=tokens.round(), price_per_million=prices, cost=tokens / 1e6 * prices)
