"""Tokens, money and context for an amount of text."""

import pandas as pd

AMOUNTS = {
    "KiB": ("bytes", 2**10),
    "MiB": ("bytes", 2**20),
    "GiB": ("bytes", 2**30),
    "TiB": ("bytes", 2**40),
    "characters": ("chars", 1),
}


def budget(table: pd.DataFrame, amount: float, unit: str, price: float | None, window: int) -> pd.DataFrame:
    """A mix's table with `tokens`, `price`, `windows`, `window_bytes` and `window_chars`.

    `price` is for a million tokens. An unranked tokenizer gets no figures: its tokens don't hold the text.
    """
    measure, size = AMOUNTS[unit]
    rates = table[["bytes_per_token", "chars_per_token"]].where(table["rank"].notna(), axis=0)
    tokens = amount * size / rates[f"{measure}_per_token"]
    return table.assign(
        tokens=tokens.round(),
        price=tokens / 1e6 * (float("nan") if price is None else price),
        windows=tokens / window,
        window_bytes=(window * rates["bytes_per_token"]).round(),
        window_chars=(window * rates["chars_per_token"]).round(),
    )
