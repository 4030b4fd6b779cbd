"""Read token ids as people copy them: from a prompt, a debugger or a log."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import TokenloupeError
from ..text.messages import say

MAX_IDS = 100_000
MAX_CHARACTERS = 1_000_000
_MAX_NUMBERS = 2 * MAX_IDS  # With a mask beside each id. Brackets count too, as each takes time to read.
_LABEL_CHARACTERS = 60
_ID = re.compile(r"-?[0-9]{1,18}")
_MASK = "\0"  # Stands in for each character of something that holds no id.
# What PyTorch, NumPy, TensorFlow and JAX print around the numbers, much of which has digits of its own,
# and a terminal's colours.
_WRAPPING = re.compile(
    r"""\b(?:shape|size)=\([\d, ]*\) | \btorch\.Size\(\[[\d, ]*\]\) | \b(?:dtype|device)=[\w.:'"]+ | \bnumpy=
    | <?\btf\.Tensor:? | \b(?:\w{1,10}\.)?(?:\w{0,6}[Tt]ensor|[Aa]rray|u?int\d\d)(?=\()
    | \x1b\[[\d;]{0,20}m""",
    re.VERBOSE,
)
_TUPLE = re.compile(r"\((\s*+-?\d++\s*+,[\d\s,-]*+)\)")
_TIME = r"\d\d?:\d\d:\d\d(?:\.\d{1,9}|,\d{3}(?![\d,]))?(?:Z|[ ]?[+]\d\d:?\d\d|-\d\d:?\d\d|[ ]-0\d{3})?"
# What a logger writes beside the ids.
_NOISE = re.compile(
    rf"""\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[ ]{{1,2}}\d\d?,?[ ](?:\d{{4}}[ ])?{_TIME}
        (?:(?:[ ][A-Z]{{3,4}})?[ ]20\d\d\b)?
    | \b(?:\d{{1,4}}(?:[-/.]\d{{1,4}}){{1,2}}[T ])?{_TIME} | \b\d{{1,4}}(?:[-/.]\d{{1,4}}){{2}}\b
    | ^\[?1\d{{9}}(?:\d{{3}}|\.\d+)?\]?(?=:?[ \t]+\S)  # Seconds since 1970.
    | \.(?:py|cc|cpp|rs|go):\d+
    | \b(?i:step|epoch|rank|pid|iter|iteration)(?:[ =#]|:[ ])\d+\b(?=[ \t]*[^\s,\d]|[ ]+\d+[ ,]+\d)""",
    re.VERBOSE | re.MULTILINE,
)
# Brackets that hold no list: a subscript, a logger's tag, and a number that heads a line.
_NOT_A_LIST = re.compile(
    r"""(?<=\w)(?: (?:\[[^\[\]\n]{0,20}\])+(?=[ \t]*[:=])
        | (?:\[(?:-?\w{0,20}|[-\d, ]{0,9}:[-\d, :]{0,9})\])+ )
    | \[[ \t]*(?:[^\W\d]|\0|\d+[./%])[^\[\]\n]{0,80}\](?![ \t]*[,\]])
    | (?:^|(?<=\0[ ]))\[\d+\](?=:|[ \t]+[\w\0])
    | (?<=\0)\](?=[ ])""",
    re.VERBOSE | re.MULTILINE,
)
_BRACKET = re.compile(r"[\[\]]")
_ITEM = re.compile(r"""[^\s,;(){}>'"，\0]+""")
_NUMBER = r"""(?<![\w./#-])['"]?-?[0-9]{1,18}['"]?(?![\w/:%-]|\.\d)"""
_RUN = re.compile(rf"{_NUMBER}(?:(?:[ \t]*+[,;，]\s*+|[ \t]++){_NUMBER})*+")
_AMOUNT = re.compile(r"\d{1,3}(?:,\d{3})+ [a-z]+\b(?![:=])")  # Such as "1,234 tokens".
_EDGES = " \t\r\n,;:=(){}<>'\"，|-"
_ONE_ID = re.compile(r"(?:ids|(?:^|\W|token.?)(?<!request )id)(?:\[.*\])?$", re.IGNORECASE)
# Names of the numbers that are printed beside ids.
_NOT_IDS = re.compile(
    r"(?:mask|type_ids|position_ids|positions|offsets?|mapping|shape|sizes?|word_ids|lengths?|logprobs)"
    r"(?:\[.*\])?$",
    re.IGNORECASE,
)
_SHORTENED = ("...", "…")
_CUT_SHORT = re.compile(r"\d[\s,]*+(?:\.\.\.|…)[\s,]*+\d")


class IdList(NamedTuple):
    label: str  # What stood before it, such as "step 1 ids".
    ids: list[int]


class Pasted(NamedTuple):
    lists: list[IdList]
    skipped: list[str]  # Other lists and numbers.


class _Candidate(NamedTuple):
    label: str
    items: list[str]
    is_list: bool = True  # If not, it is a number that stands for something else.


def parse_lists(pasted: str) -> Pasted:
    """Find each list of ids. Nothing is joined across lists, and none is dropped without a word.

    `[1, 2]`, `1 2`, `tensor([[1, 2]], device='cuda:0')` and `12:00:01 [INFO] ids[0]: 1 2` are one list each.
    A batch has one for each row.
    """
    if len(pasted) > MAX_CHARACTERS:
        raise TokenloupeError(
            say("This is more than {limit:,} characters. Paste fewer ids.", limit=MAX_CHARACTERS)
        )
    if (count := len(re.findall(r"\d+|[\[(]", pasted))) > _MAX_NUMBERS:
        raise TokenloupeError(say("This holds {count:,} numbers and brackets. Paste fewer.", count=count))
    text = masked = _TUPLE.sub(r"[\1]", _WRAPPING.sub(" ", pasted))
    for pattern in (_NOISE, _NOT_A_LIST):
        masked = pattern.sub(lambda found: _MASK * len(found[0]), masked)
    found = Pasted([], [])
    for label, items, is_list in _candidates(text, masked):
        bad = next((item for item in items if not _ID.fullmatch(item)), None)
        if bad and _ID.fullmatch(items[0]) and (bad in _SHORTENED or not _NOT_IDS.search(label)):
            raise _refusal(bad)
        if _NOT_IDS.search(label):
            found.skipped.append(label)
        elif bad or not is_list:
            found.skipped.append(f"{label} {' '.join(items)}".strip()[-_LABEL_CHARACTERS:])
        elif items:
            found.lists.append(IdList(label, list(map(int, items))))
    words = (item for item in _ITEM.findall(_BRACKET.sub(" ", text)) if not _ID.fullmatch(item))
    if not found.lists and (word := next(words, None)):
        raise _refusal(word)
    if (count := sum(len(each.ids) for each in found.lists)) > MAX_IDS:
        raise TokenloupeError(
            say(
                "These are {count:,} ids, and the limit is {limit:,}. Paste fewer.",
                count=count,
                limit=MAX_IDS,
            )
        )
    return found


def _candidates(text: str, masked: str) -> Iterator[_Candidate]:
    """Find the innermost lists, each with its outermost's label, and the numbers outside any brackets."""
    depth, position, label, innermost = 0, 0, "", False
    for bracket in _BRACKET.finditer(masked):
        end, opens = bracket.start(), bracket[0] == "["
        between, items = masked[position:end], _ITEM.findall(masked, position, end)
        if depth and any(dots in between for dots in _SHORTENED) and not innermost:
            raise _refusal("...")
        if depth == 0:
            yield from _bare_lists(text[position:end], between)
            label = _label(text[position:end])
        elif opens and re.search("[:=]", between):  # A list of dictionaries or objects.
            label = _label(text[position:end])
        elif (innermost and not opens) or all(map(_ID.fullmatch, items)):
            yield _Candidate(label, items)
        depth, position, innermost = max(0, depth + (1 if opens else -1)), bracket.end(), opens
    if depth:  # The end of the list was not copied.
        yield _Candidate(label, _ITEM.findall(masked, position))
    else:
        yield from _bare_lists(text[position:], masked[position:])


def _bare_lists(text: str, masked: str) -> Iterator[_Candidate]:
    """Make a list of each run of numbers. A column is one list, as are lines that end with a comma."""
    if _CUT_SHORT.search(masked):
        raise _refusal("...")
    if (column := _ITEM.findall(masked)) and all(map(_ID.fullmatch, column)):
        lines = (_ITEM.findall(line) for line in masked.split("\n"))
        if all(len(items) <= 1 for items in lines):
            yield _Candidate("", column)
            return
    position = 0
    for run in _RUN.finditer(masked):
        label, items = _label(text[position : run.start()]), _ID.findall(run[0])
        before = masked[position : run.start()].rpartition("\n")[2]
        after = masked[run.end() : run.end() + _LABEL_CHARACTERS].partition("\n")[0]
        alone = not _ITEM.search(before + after)
        is_list = alone or _ONE_ID.search(label) or (items[1:] and not _AMOUNT.match(masked, run.start()))
        if is_list or before.rstrip().endswith((":", "=")):
            position = run.end()  # Any other number is part of the next label, as in "request 7 ids".
        if is_list or position == run.end() or not _ITEM.search(after):
            yield _Candidate(label, items, bool(is_list))
        position = max(position, run.end() - 4 * _LABEL_CHARACTERS)


def _label(before: str) -> str:
    line = before[-4 * _LABEL_CHARACTERS :].rpartition("\n")[2]
    return " ".join(line.split()).strip(_EDGES)[-_LABEL_CHARACTERS:]


def _refusal(item: str) -> TokenloupeError:
    if item in _SHORTENED:
        return TokenloupeError(
            say("The list was shortened with “...” when it was printed. Print it with .tolist().")
        )
    return TokenloupeError(
        say("“{item}” is not an id. Paste whole numbers, such as [9906, 1917].", item=item[:30])
    )
