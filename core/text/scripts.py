"""The script of a character, by Unicode's Script property."""

from functools import lru_cache

import regex

from .messages import say

# Kana is Hiragana and Katakana together.
_NAMES = (
    *(say("Latin"), say("Han"), say("Kana"), say("Hangul"), say("Cyrillic"), say("Arabic")),
    *(say("Hebrew"), say("Greek"), say("Devanagari"), say("Thai"), say("Bengali"), say("Tamil")),
    *(say("Telugu"), say("Kannada"), say("Malayalam"), say("Gujarati"), say("Gurmukhi"), say("Oriya")),
    *(say("Sinhala"), say("Myanmar"), say("Khmer"), say("Lao"), say("Tibetan"), say("Georgian")),
    *(say("Armenian"), say("Ethiopic")),
)
SCRIPTS = tuple(map(str, _NAMES))
# The best-known languages that a script's name doesn't suggest, by which people look for it.
LANGUAGES = {
    "Latin": say("English, Spanish, Vietnamese…"),
    "Han": say("Chinese, Japanese kanji"),
    "Kana": say("Japanese"),
    "Hangul": say("Korean"),
    "Cyrillic": say("Russian, Ukrainian…"),
    "Arabic": say("Arabic, Persian, Urdu"),
    "Devanagari": say("Hindi, Marathi, Nepali"),
    "Gurmukhi": say("Punjabi"),
    "Oriya": say("Odia"),
    "Myanmar": say("Burmese"),
    "Ethiopic": say("Amharic, Tigrinya"),
}
OTHER = "Other"
_MESSAGES: dict[str, str] = {str(name): name for name in (*_NAMES, say("Other"), say("Common"))}
CLASSES = {name: rf"\p{{Script={name}}}" for name in SCRIPTS} | {
    "Kana": r"[\p{Script=Hiragana}\p{Script=Katakana}]",
    OTHER: r"[^\p{Script=Common}\p{Script=Inherited}\p{Script=Unknown}]",
}
_SCRIPT = regex.compile("|".join(f"(?P<{name}>{members})" for name, members in CLASSES.items()))


@lru_cache(maxsize=1 << 16)
def script_of(character: str) -> str | None:
    """Give a character's script, or None for what all share, such as digits, spaces and punctuation."""
    found = _SCRIPT.match(character)
    return found.lastgroup if found else None


def script_name(script: str) -> str:
    """Return a script's name as a message, which a page can translate."""
    return _MESSAGES.get(script, script)


def script_label(script: str) -> str:
    """Name a script with its languages, as in "Hangul (Korean)"."""
    name = script_name(script)
    return say("{name} ({detail})", name=name, detail=LANGUAGES[script]) if script in LANGUAGES else name


def scripts_of(text: str) -> list[str]:
    return sorted(set(filter(None, map(script_of, text))))
