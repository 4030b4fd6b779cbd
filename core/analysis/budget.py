"""Tokens, money and context for an amount of text."""

import pandas as pd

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
    """Add `tokens`, their `cost` in money, `windows`, `window_bytes` and `window_chars` to a mix's table.

    `price` is for a million tokens: one for all rows, or each row's own. An unranked tokenizer gets no
    figures: its tokens don't hold the text.
    """
    measure, size = AMOUNTS[unit]
    rates = table[["bytes_per_token", "chars_per_token"]].where(table["rank"].notna(), axis=0)
    tokens = amount * size / rates[f"{measure}_per_token"]
    prices = pd.Series(price, table.index, dtype=float)
    return table.rename(columns={"cost": "tokens_per_byte"}).assign(
        tokens=tokens.round(),
        price_per_million=prices,
        cost=tokens / 1e6 * prices,
        windows=tokens / window,
        window_bytes=(window * rates["bytes_per_token"]).round(),
        window_chars=(window * rates["chars_per_token"]).round(),
    )
