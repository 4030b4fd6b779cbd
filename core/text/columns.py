"""What each column is called and how its cells are written, on a page, in a terminal or in a paper.

>>> cell({"change": -0.1234, "change_low": -0.13, "change_high": -0.11}, "change", COLUMNS["change"])
'-12.3% [-13.0, -11.0]'
>>> cell({"cost": 0.00003712}, "cost", COLUMNS["cost"])
'0.000037'
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from .messages import ENGLISH, Language, listed, say, separators, translate

Row = Mapping[str, Any]
NULL = "–"
_SPEC = re.compile(r"(\+?),?\.(\d+)([f%])(.*)")


class Column(NamedTuple):
    heading: str
    format: str = ""
    """Python's format for a number, which a unit may follow: ",.0f", "+.1%", ".2f×". A link's label."""
    help: str = ""
    kind: str = ""
    """"token" shows spaces, "link" holds an address, and "names" is a list whose first few are enough."""


Columns = Iterable[str] | Mapping[str, Column | None]
"""Keys of the registry, or a mapping that may bring columns of its own."""

_WHOLE = ",.0f"
COLUMNS: dict[str, Column] = {
    # Names
    "model": Column(say("Model")),
    "model_detail": Column(say("Tokenizer")),
    "models": Column(say("Models"), kind="names"),
    "tokenizer": Column(say("Tokenizer")),
    "name": Column(say("Name")),
    "name_detail": Column(say("Tokenizer")),
    "maker": Column(say("Maker")),
    "corpus": Column(say("Corpus")),
    "language": Column(say("Language")),
    "script": Column(say("Script")),
    "format": Column(say("Format")),
    "algorithm": Column(say("Algorithm")),
    "licence": Column(say("Licence")),
    "measured": Column(say("Measured")),
    "sha256": Column("SHA-256"),
    "status": Column(say("Status")),
    "note": Column(say("Note")),
    "chat": Column(say("Chat format")),
    "same": Column(say("Shares its")),
    # Counts
    "documents": Column(say("Documents"), _WHOLE),
    "bytes": Column(say("Bytes"), _WHOLE),
    "chars": Column(say("Characters"), _WHOLE),
    "tokens": Column(say("Tokens"), _WHOLE),
    "count": Column(say("Count"), _WHOLE),
    "p50_tokens": Column(say("Median tokens"), _WHOLE),
    "p95_tokens": Column(say("95% within"), _WHOLE, say("95% of them have at most this many tokens.")),
    "p99_tokens": Column(say("99% within"), _WHOLE, say("99% of them have at most this many tokens.")),
    "max_tokens": Column(say("Most tokens"), _WHOLE),
    "window": Column(say("Window, tokens"), _WHOLE),
    "over_window": Column(say("Over the window"), _WHOLE),
    "tokens_over": Column(say("Tokens over"), _WHOLE),
    # Compression
    "bytes_per_token": Column(
        say("Bytes per token"), ".3f", say("UTF-8 bytes of text for each token. Higher is better.")
    ),
    "n_chars/n_tokens": Column(
        say("Characters per token"), ".3f", say("Code points for each token. Higher is better.")
    ),
    "g_bytes/b_tokens": Column(say("GiB per billion tokens"), ".2f", say("Higher is better.")),
    "b_tokens/g_bytes": Column(say("Billion tokens per GiB"), ".3f", say("Lower is better.")),
    "t_bytes/t_tokens": Column(say("TiB per trillion tokens"), ".2f", say("Higher is better.")),
    "t_tokens/t_bytes": Column(say("Trillion tokens per TiB"), ".3f", say("Lower is better.")),
    "rank": Column(say("Rank"), _WHOLE),
    "behind": Column(say("Tokens above the best"), "+.1%"),
    "change": Column(say("Change in tokens"), "+.1%", say("Against the baseline. Below 0 is fewer tokens.")),
    "ties": Column(say("Ties with"), "", say("The 95% interval of the difference includes 0.")),
    "premium": Column(
        say("Premium"), ".3f×", say("Tokens for this language ÷ tokens for the same text in the reference.")
    ),
    "gini": Column(say("Gini"), ".3f", say("How unequal the languages' token counts are. 0 is all alike.")),
    "fertility": Column(say("Tokens per word"), ".3f"),
    "fragment_share": Column(say("Fragments"), ".2%", say("Tokens that are not whole characters.")),
    "renyi_efficiency": Column(say("Rényi efficiency"), ".3f", say("How evenly the ids are used, up to 1.")),
    # Fidelity
    "fidelity": Column(
        say("Fidelity"),
        "",
        say(
            "Exact: decoding gives the text back. Rewrites: case, spacing or Unicode form changes. "
            "Garbles: decoding breaks characters that the ids keep. Loses: over 1% doesn't come back."
        ),
    ),
    "exact": Column(say("Exact")),
    "exact_documents": Column(say("Exact documents"), _WHOLE),
    "garbled": Column(say("Garbled")),
    "garbled_documents": Column(say("Garbled documents"), _WHOLE),
    "lost_share": Column(say("Text lost"), ".2%", say("The characters that don't come back.")),
    # Money
    "cost": Column(say("Cost"), ",.2f"),
    "price_per_million": Column(say("Price per million tokens"), ",.10g"),
    "price": Column(say("Input price"), ",.10g", say("Of a million tokens.")),
    "cached_price": Column(say("Cached price"), ",.10g", say("Of a million cached input tokens.")),
    "output_price": Column(say("Output price"), ",.10g", say("Of a million output tokens.")),
    "price_source": Column(say("Prices from")),
    "cost_cached": Column(say("With caching"), ",.2f"),
    "cost_is_floor": Column(say("Cost is a floor")),
    # Requests
    "complete": Column(say("Complete")),
    "approximate": Column(say("Estimate")),
    "refused": Column(say("Not counted"), _WHOLE),
    "caveats": Column(say("Caveats")),
    "cacheable_tokens": Column(
        say("Cacheable"), _WHOLE, say("Input that repeats the start of an earlier request. A best case.")
    ),
    "output_tokens": Column(say("Output"), _WHOLE, say("Logged, or else estimated from the replies.")),
    "logged_requests": Column(say("Logged requests"), _WHOLE, say("Those with usage from this model.")),
    "logged_tokens": Column(
        say("Logged input"), _WHOLE, say("The host's own figure, cached input included.")
    ),
    "logged_cached_tokens": Column(say("Logged cached"), _WHOLE),
    "logged_output_tokens": Column(say("Logged output"), _WHOLE),
    "logged_cost": Column(
        say("Logged cost"),
        ",.2f",
        say("Of this model's logged usage, with its caching and tiers of service."),
    ),
    "share": Column(say("Share"), ".1%"),
    "part": Column(say("Part")),
    "tool": Column(say("Tool")),
    "definition_tokens": Column(say("Definition"), _WHOLE),
    "call_tokens": Column(say("Calls"), _WHOLE),
    "result_tokens": Column(say("Results"), _WHOLE),
    "sent_in": Column(say("Sent in"), _WHOLE, say("Requests that define it.")),
    "called_in": Column(
        say("Called in"), _WHOLE, say("Requests with a call of it, in their history or reply.")
    ),
    "action": Column(say("Change")),
    "advice": Column(say("Change")),
    "changed": Column(say("Requests changed"), _WHOLE),
    "saved_tokens": Column(say("Tokens saved"), _WHOLE),
    "saved_uncached_tokens": Column(
        say("Uncached tokens saved"), _WHOLE, say("Of the input that is not cacheable.")
    ),
    "saved_cost": Column(say("Cost saved"), ",.2f"),
    "saved_cost_cached": Column(say("Saved with caching"), ",.2f"),
    "answers_cut": Column(say("Answer cut"), _WHOLE, say("Examples that lose part of their last answer.")),
    "answers_lost": Column(say("Answer lost"), _WHOLE, say("Examples that lose all of their last answer.")),
    "empty_answers": Column(say("Empty answer"), _WHOLE),
    "no_answer": Column(say("No answer"), _WHOLE),
    "special_text": Column(
        say("Special text"), _WHOLE, say("Examples with a special token's text in a message.")
    ),
    # Vocabularies
    "vocab_size": Column(say("Vocabulary size"), _WHOLE, say("How many ids exist.")),
    "base_size": Column(say("Base size"), _WHOLE, say("The model's own ids, before tokens were added.")),
    "bos_eos": Column(say("BOS and EOS"), _WHOLE),
    "partial_utf8": Column(
        say("Partial tokens"), _WHOLE, say("Ordinary tokens of two or more bytes that are not valid UTF-8.")
    ),
    "unreachable": Column(
        say("Unreachable"), _WHOLE, say("Ordinary tokens whose own text does not encode to that one id.")
    ),
    "embedding_parameters": Column(
        say("Embedding parameters"), _WHOLE, say("Vocabulary size × hidden size, or twice that if untied.")
    ),
    "id": Column(say("Id"), "d"),
    "ids": Column(say("Ids")),
    "first": Column(say("First id"), "d"),
    "last": Column(say("Last id"), "d"),
    "token": Column(say("Token"), kind="token"),
    "pieces": Column(say("Pieces"), kind="token"),
    "length": Column(say("Length"), _WHOLE, say("Code points, a leading space included.")),
    "kind": Column(say("Kind")),
    # Differences
    "ids_a": Column(say("Ids of A")),
    "ids_b": Column(say("Ids of B")),
    # Design
    "tokens_before": Column(say("Tokens before"), _WHOLE),
    "tokens_after": Column(say("Tokens after"), _WHOLE),
    "role": Column(say("Role")),
    "cut_as_before": Column(
        say("Cut as before"), ".1%", say("The documents that get exactly the base's tokens.")
    ),
}


def resolve(columns: Columns) -> dict[str, Column]:
    """Return the column of each key. The ends of an interval are left out, as its cell holds them."""
    given = columns if isinstance(columns, Mapping) else dict.fromkeys(columns)
    ends = {f"{key}_{end}" for key in given for end in ("low", "high")}
    return {key: given[key] or lookup(key) for key in given if key not in ends}


def lookup(key: str) -> Column:
    return COLUMNS.get(key) or Column(key[:1].upper() + key[1:].replace("_", " "))


def interval(row: Row, key: str) -> tuple[float, float] | None:
    """Return KEY_low and KEY_high, where the row has both and they differ."""
    low, high = row.get(f"{key}_low"), row.get(f"{key}_high")
    return None if low is None or high is None or low == high else (low, high)


def heading(rows: Sequence[Row], key: str, column: Column, language: Language = ENGLISH) -> str:
    has_interval = any(interval(row, key) for row in rows)
    text = say("{heading} [95% interval]", heading=column.heading) if has_interval else column.heading
    return translate(text, language)


def is_numeric(rows: Sequence[Row], key: str) -> bool:
    return any(isinstance(row.get(key), int | float) and not isinstance(row[key], bool) for row in rows)


def cell(row: Row, key: str, column: Column, language: Language = ENGLISH) -> str:
    """Write a row's value for a reader, with its interval. A missing value is None, never NaN."""
    text = _write(row.get(key), column, language)
    if ends := interval(row, key):
        low, high = (number(end, column.format, language).rstrip("%×") for end in ends)
        return f"{text} [{low}, {high}]"
    return text


def number(value: float, form: str = "", language: Language = ENGLISH) -> str:
    """Write a number, with more decimals where it would else read as 0 or as 100%."""
    form = form or (",d" if isinstance(value, int) else ",.3f")
    if spec := _SPEC.fullmatch(form):
        sign, places, style, unit = spec.groups()
        places = _decimals(abs(value), int(places), is_percent=style == "%")
        text = f"{value:{sign if value else ''}z,.{places}{style}}{unit}"
    else:
        text = format(int(value) if form.endswith("d") else value, form)
    return text if language is ENGLISH else text.translate(separators(language.locale))


def _decimals(size: float, places: int, *, is_percent: bool) -> int:
    """Choose the decimals. A number that is too small for `places` gets two digits, a percentage one."""
    size, digits = (size * 100, 1) if is_percent else (size, 2)
    if is_percent and round(size, places) == 100 and (rest := round(100 - size, 9)) > 0:
        return -math.floor(math.log10(rest))
    if 0 < size < 10 ** (1 - places) and size != int(size) and (places or size < 1):
        rounded = float(f"{size:.{digits}g}")  # 0.098 becomes 0.1, which needs a decimal less.
        return max(places, digits - 1 - math.floor(math.log10(rounded)))
    return places


def _write(value: Any, column: Column, language: Language) -> str:
    value = value.tolist() if hasattr(value, "tolist") else value
    match value:
        case None | []:
            return NULL
        case bool():
            return translate(say("yes") if value else say("no"), language)
        case int() | float():
            return number(value, column.format, language)
        case bytes():
            return value.hex(" ")
        case [int(), *_]:
            return " ".join(map(str, value))
        case [*items] if column.kind == "names" and len(items) > 5:
            return translate(listed(items, 4), language)
        case [*items]:
            separator = " " if column.kind == "token" else ", "
            return separator.join(_write(item, column, language) for item in items)
        case {**fields}:
            return ", ".join(f"{key}: {_write(item, column, language)}" for key, item in fields.items())
    text = str(translate(value, language))
    return text.replace(" ", "␣") if column.kind == "token" else text
