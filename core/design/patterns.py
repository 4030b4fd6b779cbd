"""A rank file's split pattern, rewritten to mean the same in the regex engine of `tokenizers`.

tiktoken reads `a{1,3}+` as possessive and `$` as the end of the text. Oniguruma reads the first as
`(a{1,3})+`, which would keep 1234567 in one piece, and the second as the end of any line.
"""

import regex

_ELEMENT = regex.compile(
    r"""(?P<atom>
        \\[pPx]\{[^}]*\} | \\[pP]\w | \\.
      | (?P<set>\[\^?\]?(?:\\.|(?&set)|[^\]\\])*\])
      | (?P<group>\((?:\\.|(?&set)|(?&group)|[^()\\])*\))
      | .
    )(?P<possessive>\{\d*,?\d*\}\+)?""",
    regex.VERBOSE | regex.DOTALL,
)
_ONE_LETTER_CLASS = regex.compile(r"\\\\(*SKIP)(*FAIL)|(\\[pP])(\w)")
_ANCHORS = {"^": r"\A", "$": r"\z"}


def for_oniguruma(pattern: str) -> str:
    return _ELEMENT.sub(_rewritten, _ONE_LETTER_CLASS.sub(r"\1{\2}", pattern))


def _rewritten(element: regex.Match[str]) -> str:
    atom = element["atom"]
    if atom.startswith("(") and atom.endswith(")"):
        atom = "(" + for_oniguruma(regex.sub(r"^\?P<", "?<", atom[1:-1])) + ")"
    atom = _ANCHORS.get(atom, atom)
    return f"(?>{atom}{element['possessive'][:-1]})" if element["possessive"] else atom
