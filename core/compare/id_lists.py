"""Read token ids as people copy them: from a prompt, a debugger or a log."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import TokenloupeError

MAX_IDS = 100_000
MAX_CHARACTERS = 2_000_000
_LABEL_CHARACTERS = 60
_ID = re.compile(r"-?[0-9]{1,18}")
# What PyTorch, NumPy, TensorFlow and JAX print around the numbers, much of which has digits of its own.
_WRAPPING = re.compile(
    r"""\b(?:shape|size)=\([\d, ]*\) | \btorch\.Size\(\[[\d, ]*\]\) | \b(?:dtype|device)=[\w.:'"]+ | \bnumpy=
    | <?\btf\.Tensor:? | \b(?:\w{1,10}\.)?(?:\w{0,6}[Tt]ensor|[Aa]rray|u?int\d\d)(?=\()""",
    re.VERBOSE,
)
_TUPLE = re.compile(r"\((\s*+-?\d++\s*+,[\d\s,-]*+)\)")
_BRACKET = re.compile(r"[\[\]]")
_ITEM = re.compile(r"""[^\s,;(){}>'"，]+""")
_EDGES = " \t\r\n,;:=(){}<>'\"，"
# Names of the numbers that are printed beside ids.
_NOT_IDS = re.compile(
    r"(?:mask|type_ids|position_ids|positions|offsets?|mapping|shape|sizes?|word_ids|lengths?|logprobs)$",
    re.IGNORECASE,
)
_SHORTENED = ("...", "…")


class IdList(NamedTuple):
    label: str  # What stood before it, such as "step 1 ids".
    ids: list[int]


class Pasted(NamedTuple):
    lists: list[IdList]
    skipped: list[str]  # Other lists, and lines with numbers in them.


def parse_lists(pasted: str) -> Pasted:
    """Find each list of ids. Nothing is joined across lists, and none is dropped without a word.

    `[1, 2]`, `1 2`, `tensor([[1, 2]], device='cuda:0')` and `{'input_ids': [1, 2], …}` are one list each.
    A batch has one for each row, and a log one for each pair of brackets.
    """
    if len(pasted) > MAX_CHARACTERS:
        raise TokenloupeError(f"This is more than {MAX_CHARACTERS:,} characters. Paste fewer ids.")
    bare = _TUPLE.sub(r"[\1]", _WRAPPING.sub(" ", pasted))
    found, refusal = Pasted([], []), None
    for label, items, bracketed in _bracketed(bare) if _BRACKET.search(bare) else _lines(bare):
        bad = next((item for item in items if not _ID.fullmatch(item)), None)
        if bad in _SHORTENED and bracketed and _ID.fullmatch(items[0]):
            raise _refusal(bad)
        if _NOT_IDS.search(label):
            found.skipped.append(label)
        elif bad is None and items:
            found.lists.append(IdList(label, list(map(int, items))))
        elif bad is not None:
            if bracketed and _ID.fullmatch(items[0]):
                raise _refusal(bad)
            refusal = refusal or _refusal(bad)
            if bracketed or any(map(_ID.fullmatch, items)):
                found.skipped.append(f"{label} {' '.join(items)}".strip()[:_LABEL_CHARACTERS])
    if refusal and not found.lists:
        raise refusal
    if (count := sum(len(each.ids) for each in found.lists)) > MAX_IDS:
        raise TokenloupeError(f"These are {count:,} ids, and the limit is {MAX_IDS:,}. Paste fewer.")
    return found


def _bracketed(text: str) -> Iterator[tuple[str, list[str], bool]]:
    """The innermost lists, each with the label of its outermost, and any whole lines between them."""
    depth, position, label, innermost = 0, 0, "", False
    for bracket in _BRACKET.finditer(text):
        between, opens = text[position : bracket.start()], bracket[0] == "["
        if depth and any(dots in between for dots in _SHORTENED) and not innermost:
            raise _refusal("...")
        if depth == 0 and opens:
            lines, _, before = between.rpartition("\n")
            yield from _lines(lines.partition("\n")[2] if position else lines)
            label = _label(before)
        elif depth == 0:  # The start of the list was not copied.
            yield "", _ITEM.findall(between), True
        elif opens and re.search("[:=]", between):  # A list of dictionaries or objects.
            label = _label(between.rpartition("\n")[2])
        elif (innermost and not opens) or all(map(_ID.fullmatch, _ITEM.findall(between))):
            yield label, _ITEM.findall(between), True
        depth, position, innermost = max(0, depth + (1 if opens else -1)), bracket.end(), opens
    if depth:  # Nor was its end.
        yield label, _ITEM.findall(text[position:]), True
    else:
        yield from _lines(text[position:].partition("\n")[2])


def _lines(text: str) -> Iterator[tuple[str, list[str], bool]]:
    """A list for each line. A column of numbers is one list, as are lines that end with a comma."""
    column = all(len(_ITEM.findall(line)) <= 1 and not re.search("[:=]", line) for line in text.split("\n"))
    for line in [text] if column else re.split(r"(?<![,\r])\r?\n", text):
        at = max(line.rfind(":"), line.rfind("=")) + 1
        label, items = _label(line[:at]), _ITEM.findall(line[at:])
        if label and len(items) == 1 and not re.search(r"ids?$", label, re.IGNORECASE):
            yield "", [f"{label}:", *items], False  # Such as "tokens: 2", which is a count.
        else:
            yield label, items, False


def _label(before: str) -> str:
    return " ".join(before[-4 * _LABEL_CHARACTERS :].split()).strip(_EDGES)[-_LABEL_CHARACTERS:]


def _refusal(item: str) -> TokenloupeError:
    if item in _SHORTENED:
        return TokenloupeError(
            "The list was shortened with “...” when it was printed. Print it with .tolist()."
        )
    return TokenloupeError(
        f"“{item[:30]}” is not an id. Paste whole numbers, such as [9906, 1917] or tensor([9906, 1917])."
    )
