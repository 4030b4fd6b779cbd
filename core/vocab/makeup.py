"""What a vocabulary is made of: scripts, kinds, lengths, and how these change along the ids."""

from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from ..text.messages import say
from ..text.scripts import script_name, script_of
from . import query

NO_SCRIPT, MIXED, BYTES, SPECIAL = "No script", "Mixed scripts", "Bytes", "Special"
_UNLISTED = "Unlisted"
HAN_FORMS = ("Simplified", "Traditional", "Shared", "Mixed", _UNLISTED)
# One group for each token, so that shares add up. Japanese words mix Han with kana as a rule.
_SCRIPT = f"""CASE WHEN kind = 'special' THEN '{SPECIAL}' WHEN text IS NULL OR kind = 'byte' THEN '{BYTES}'
    WHEN len(scripts) = 0 THEN '{NO_SCRIPT}' WHEN len(scripts) = 1 THEN scripts[1]
    WHEN scripts = ['Han', 'Kana'] THEN 'Kana' ELSE '{MIXED}' END"""
_KIND = r"""CASE WHEN kind = 'special' THEN 'Special' WHEN kind = 'added' THEN 'Added'
    WHEN byte THEN 'Single bytes' WHEN partial THEN 'Partial characters'
    WHEN regexp_full_match(text, '[\s\pZ]+') THEN 'Whitespace'
    WHEN regexp_full_match(text, ' ?\p{Nd}+') THEN 'Digits'
    WHEN regexp_full_match(coalesce(spaced, text), ' [\pL\pM]+') THEN 'Letters after a space'
    WHEN regexp_full_match(text, '[\pL\pM]+') THEN 'Letters, no space'
    WHEN regexp_full_match(text, '[\pP\pS\s]+') THEN 'Punctuation and symbols' ELSE 'Mixed or other' END"""
# The queries and the frames hold these in English.
_GROUPS = (
    *(say("No script"), say("Mixed scripts"), say("Bytes")),
    *(say("Special"), say("Added"), say("Single bytes")),
    *(say("Partial characters"), say("Whitespace"), say("Digits"), say("Letters after a space")),
    *(say("Letters, no space"), say("Punctuation and symbols"), say("Mixed or other"), say("Simplified")),
    *(say("Traditional"), say("Shared"), say("Mixed"), say("Unlisted")),
)


def group_name(group: str) -> str:
    """Return a script, kind or Han form as a message, which a page can translate."""
    return next((name for name in _GROUPS if name == group), script_name(group))


def _frame(table: Path, sql: str) -> pd.DataFrame:
    with query.tokens(table) as db:
        return db.execute(sql).df()


def _shares(table: Path, name: str, group: str) -> pd.DataFrame:
    counts = _frame(
        table, f"SELECT {group} AS {name}, count(*) AS tokens FROM tokens GROUP BY 1 ORDER BY 2 DESC, 1"
    )
    return counts.assign(share=counts.tokens / counts.tokens.sum())


def by_script(table: Path) -> pd.DataFrame:
    """Count the tokens by script, each once: `script`, `tokens` and `share`."""
    return _shares(table, "script", _SCRIPT)


def by_kind(table: Path) -> pd.DataFrame:
    """Count the tokens by kind, each once: `kind`, `tokens` and `share`."""
    return _shares(table, "kind", _KIND)


def lengths(table: Path) -> pd.DataFrame:
    """Count the tokens that are text by `script` and `length`."""
    return _frame(
        table,
        f"""SELECT {_SCRIPT} AS script, length, count(*) AS tokens FROM tokens
            WHERE length IS NOT NULL AND kind IN ('ordinary', 'added') GROUP BY ALL ORDER BY ALL""",
    )


def longest(table: Path, count: int = 100) -> np.ndarray:
    return query.ids(table, "WHERE kind != 'special' ORDER BY length DESC NULLS LAST, id LIMIT ?", count)


def along_ids(table: Path, bands: int = 100) -> pd.DataFrame:
    """Count each script's `tokens` and `share` in equal bands of ids, from `first_id` to `last_id`."""
    return _frame(
        table,
        f"""WITH banded AS (
                SELECT id, {_SCRIPT} AS script, ntile({bands}) OVER (ORDER BY id) AS band FROM tokens
            ), bands AS (
                SELECT band, min(id) AS first_id, max(id) AS last_id, count(*) AS size FROM banded GROUP BY 1
            )
            SELECT first_id, last_id, script, count(*) AS tokens, count(*) / any_value(size) AS share
            FROM banded JOIN bands USING (band) GROUP BY 1, 2, 3 ORDER BY 1, 3""",
    )


def han(table: Path) -> pd.DataFrame:
    """Count the Han tokens of each `form`: `characters` have one Han character, and `words` more."""
    texts = _frame(table, "SELECT text FROM tokens WHERE list_contains(scripts, 'Han')").text
    counts: Counter[tuple[str, bool]] = Counter()
    for text in texts:
        characters = "".join(character for character in text if script_of(character) == "Han")
        counts[han_form(characters), len(characters) > 1] += 1
    rows = [(form, counts[form, False], counts[form, True]) for form in HAN_FORMS]
    return pd.DataFrame(rows, columns=["form", "characters", "words"])


def han_form(characters: str) -> str:
    """Classify by the CC-CEDICT dictionary: 这 is Simplified, 這 Traditional, 山 shared, 这個 mixed."""
    forms = set(map(_character_form, characters)) - {"Shared"}
    if _UNLISTED in forms:
        return _UNLISTED
    return "Mixed" if len(forms) > 1 else next(iter(forms), "Shared")


@lru_cache(maxsize=1 << 15)
def _character_form(character: str) -> str:
    import hanzidentifier as hanzi

    forms = {hanzi.SIMPLIFIED: "Simplified", hanzi.TRADITIONAL: "Traditional", hanzi.BOTH: "Shared"}
    return forms.get(hanzi.identify(character), _UNLISTED)
