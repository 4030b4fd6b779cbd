"""Amounts as a sentence gives them, in the visit's language."""

from babel.numbers import format_compact_decimal

from core.text.columns import number

from ..shell import language


def in_words(count: float) -> str:
    """Write a large count in words: 1,234,567 is "1.23 million"."""
    if (rounded := float(f"{count:.3g}")) < 1e6:
        return number(count, ",.0f", language.current())
    return format_compact_decimal(
        rounded, format_type="long", fraction_digits=2, locale=language.current().locale
    )


def percent(share: float) -> str:
    """Write a share: 0.123 is "12.3%". Only 0 is "0.0%", and 0.0003 is "0.03%"."""
    return number(share, ".1%", language.current())


def with_sign(change: float) -> str:
    return number(change, "+.1%", language.current())


def money(cost: float) -> str:
    """Give two decimals, or two digits of a small cost: 0.0037."""
    return number(cost, ",.2f", language.current())
