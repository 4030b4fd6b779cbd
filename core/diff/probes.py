"""Texts to try. They only propose: an example is one on which both tokenizers were run and differed."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from ..text.messages import say

# By what they try, in the order in which findings are worth reading.
TOPICS = {
    say("Runs of spaces"): ("a  b", "if x:\n    go", "a     b", "end   "),
    say("Line breaks"): ("a\n\nb", "end.\nNext", "a\r\nb", "a \nb", "a\n\n\n b", "end\n ", "a;\n//b"),
    say("Contractions"): ("don't", "it's", "I'll", "DON'T", "IT'S", "we've", "l'eau"),
    say("Capitals inside a word"): ("camelCase", "JavaScript", "iPhone", "YouTube", "toString", "HTTPServer"),
    say("Punctuation before a word"): ("site.com", "self.name", "(self)", "snake_case", "well-known", "a/b"),
    say("Runs of punctuation"): (
        "wait...",
        "f();",
        "a != b",
        "x = [];",
        "### Title",
        "a->b",
        'said."',
        "a (b",
    ),
    say("A space before a number"): ("page 1", "a 2 b"),
    say("Letters beside digits"): ("utf8", "mp3", "H2O", "1st", "3D"),
    say("Tabs"): ("a\tb", "\t\tif", "\treturn"),
    say("Chinese and Japanese"): ("我们今天", "日本語です", "中文abc", "a 中国", "你好，世界"),
    say("Combining marks"): ("हिन्दी", "भारत के लिए", "ภาษาไทยที่นี่", "தமிழ்", "cafe\u0301"),
}
NUMBERS = ("1234567", "2024", "1000000", "12345678901", "100", "12", "3.14159")
OTHERS = (
    *("the", "a word", " word", "word ", "Hello, world!", "The quick brown fox jumps over the lazy dog."),
    *("café", "Straße", "привет мир", "καλημέρα", "مرحبا بالعالم", "שלום עולם", "안녕하세요", "Tiếng Việt"),
    *("👍", "👩‍🔬", "€5", "½", "x²", "٣٤٥", "１２３", "a\u00a0b", "a\u3000b", "a\u200bb", "a\x00b", "a\x04b"),
    *("https://example.org/a?b=1", "def f(x):\n\treturn x ** 2\n", "<b>x</b>", "a▁b", "“so”", "a—b"),
    *(character * size for character in " \n\t-=a" for size in (1, 2, 3, 8, 33)),
    *("a" * size for size in (64, 101, 201, 513)),
)
ALL = (*NUMBERS, *(text for texts in TOPICS.values() for text in texts), *OTHERS)
_TAILS = (b"", *(bytes([byte]) * size for size in (1, 2, 3) for byte in range(0x80, 0xC0, 5)))


@cache
def characters() -> str:
    """Every assigned character of the first two planes."""
    every = map(chr, range(0x20000))
    return "".join(c for c in every if unicodedata.category(c) not in ("Cn", "Cs", "Co"))


def around(text: str) -> tuple[str, ...]:
    return text, f"a {text} b", f"a{text}b", f"{text}{text}", f"a {text}", f"{text} b"


def texts_with(data: bytes) -> Iterator[str]:
    """Texts whose UTF-8 holds these bytes. A character that they cut is completed in several ways."""
    with suppress(UnicodeDecodeError):
        yield data.decode()
        return
    stray = len(data) - len(data.lstrip(bytes(range(0x80, 0xC0))))
    heads = [b""] if not stray else [bytes([lead]) for lead in range(0xC2, 0xF1)]
    heads += [bytes([lead, second]) for lead in (0xE2, 0xE4, 0xF0) for second in (0x80, 0x9F, 0xB8) if stray]
    for head in heads:
        for tail in _TAILS:
            with suppress(UnicodeDecodeError):
                yield (head + data + tail).decode()
                if not tail:
                    break
