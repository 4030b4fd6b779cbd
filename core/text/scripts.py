"""The script of a character, by Unicode's Script property."""

from functools import lru_cache

import regex

# Kana is Hiragana and Katakana together.
SCRIPTS = (
    *("Latin", "Han", "Kana", "Hangul", "Cyrillic", "Arabic", "Hebrew", "Greek", "Devanagari", "Thai"),
    *("Bengali", "Tamil", "Telugu", "Kannada", "Malayalam", "Gujarati", "Gurmukhi", "Oriya", "Sinhala"),
    *("Myanmar", "Khmer", "Lao", "Tibetan", "Georgian", "Armenian", "Ethiopic"),
)
# The best-known languages that a script's name doesn't suggest, by which people look for it.
LANGUAGES = {
    "Latin": "English, Spanish, Vietnamese…",
    "Han": "Chinese, Japanese kanji",
    "Kana": "Japanese",
    "Hangul": "Korean",
    "Cyrillic": "Russian, Ukrainian…",
    "Arabic": "Arabic, Persian, Urdu",
    "Devanagari": "Hindi, Marathi, Nepali",
    "Gurmukhi": "Punjabi",
    "Oriya": "Odia",
    "Myanmar": "Burmese",
    "Ethiopic": "Amharic, Tigrinya",
}
OTHER = "Other"
CLASSES = {name: rf"\p{{Script={name}}}" for name in SCRIPTS} | {
    "Kana": r"[\p{Script=Hiragana}\p{Script=Katakana}]",
    OTHER: r"[^\p{Script=Common}\p{Script=Inherited}\p{Script=Unknown}]",
}
_SCRIPT = regex.compile("|".join(f"(?P<{name}>{members})" for name, members in CLASSES.items()))


@lru_cache(maxsize=1 << 16)
def script_of(character: str) -> str | None:
    """None for what all scripts share, such as digits, spaces and punctuation."""
    found = _SCRIPT.match(character)
    return found.lastgroup if found else None


def script_label(script: str, suffix: str = "") -> str:
    """Name a script with its languages, as in "Hangul (Korean)"."""
    return f"{script}{suffix} ({LANGUAGES[script]})" if script in LANGUAGES else script + suffix


def scripts_of(text: str) -> list[str]:
    return sorted(set(filter(None, map(script_of, text))))
