"""A tokenizer.json's pre-tokenizer, run on a whole batch at once.

The reference's own takes most of its time, as it builds an object for each piece. Here it is only
asked which characters each atom of a pattern matches. Characters that match the same atoms are one
kind, the text becomes a byte for each character's kind, and `re` follows the pattern's alternatives
and repeats on those bytes. So no table of Unicode is involved but the reference's.
"""

import re
import sys
import threading
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ...formats.tokenizer_json import CHARACTER_OF_BYTE
from ..text import Text
from . import patterns

# What matches one character: a set, which may hold sets, a property, an escape, or the character itself.
_SET = r"\[(?:[^\[\]\\]|\\.|\[(?:[^\[\]\\]|\\.)+\])+\]"
ATOM = rf"{_SET}|\\[pP]\{{\w+\}}|\\x\{{\w+\}}|\\[sSdDwWrntf\W]|[^\\\[\](){{}}|?*+^$]"
# Only what Oniguruma and `re` read alike. `{1,3}+`, for one, is possessive in `re` alone.
_PART = re.compile(
    rf"(?P<atom>{ATOM})(?P<repeat>[?*+][?+]?|\{{\d+(?:,\d*)?\}})?"
    r"|(?P<caseless>\(\?i:(?:'?(?:s|t|re|ve|m|ll|d|\[sdmt\])[|)])+(?<=\))\??)"
    r"|(?P<frame>\((?:\?[:=!>])?|\)\??|\||\$|\\z)",
    re.DOTALL,
)
RUN = re.compile(rf"(?P<lead>\\s\?)?(?P<atom>{ATOM})(?P<repeated>\+)?", re.DOTALL)
_LOCAL = (r"\s+$", "[0-9][0-9][0-9]")  # DeepSeek's and Falcon's.
EDGE = 0  # The kind that stands where the text is already cut. No atom matches it.
CODE_OF_BYTE = np.array([ord(CHARACTER_OF_BYTE[byte]) for byte in range(256)])


class Unfollowed(Exception):
    """This pre-tokenizer, or its work on this text, is left to the reference."""


class SplitStep:
    """One rule that cuts. Each probe is a pre-tokenizer that isolates the characters of one atom."""

    def __init__(self, probes: Sequence[Any]) -> None:
        self._probes = probes
        self._kind_of = np.zeros(sys.maxunicode + 1, np.uint8)
        self._kinds: dict[tuple[bool, ...], int] = {}  # By the atoms that they match.
        self._known: set[str] = set()
        self._lock = threading.Lock()

    def cut(self, codes: np.ndarray, alphabet: Collection[str], starts: np.ndarray) -> None:
        """Mark in `starts` each further character that starts a piece."""
        with self._lock:
            self._learn([character for character in alphabet if character not in self._known])
            matches = np.array([(False,) * len(self._probes), *self._kinds]).T
        self._cut(self._kind_of[codes], matches, starts)

    def _cut(self, kinds: np.ndarray, matches: np.ndarray, starts: np.ndarray) -> None:
        """Cut the text. `matches[atom, kind]` says whether that atom matches that kind of character."""
        raise NotImplementedError

    def _learn(self, characters: list[str]) -> None:
        doubled = "".join(2 * character for character in characters)  # So that only a match stands alone.
        isolated = [{piece for piece, _ in probe.pre_tokenize_str(doubled)} for probe in self._probes]
        for character in characters:
            matched = tuple(character in pieces for pieces in isolated)
            if matched not in self._kinds and len(self._kinds) == 255:
                raise Unfollowed
            self._kind_of[ord(character)] = self._kinds.setdefault(matched, len(self._kinds) + 1)
            self._known.add(character)


class Runs(SplitStep):
    """Cuts around each character of one class, or each run of them. A run may take one `lead` before it."""

    def __init__(self, member: Any, *, repeated: bool, lead: Any = None) -> None:
        super().__init__([member, lead] if lead else [member])
        self._repeated = repeated

    def _cut(self, kinds: np.ndarray, matches: np.ndarray, starts: np.ndarray) -> None:
        inside = matches[0].take(kinds)
        before, after = inside[:-1], inside[1:]
        cuts = before != after if self._repeated else before | after
        if len(matches) > 1:
            led = np.flatnonzero(cuts & after & ~starts[1:])
            led = led[matches[1][kinds[led]]]
            cuts[led], starts[led] = False, True
        starts[1:] |= cuts


class Matches(SplitStep):
    """Cuts around each match of a regular expression. With `drops_gaps`, text between them would be lost."""

    def __init__(self, pattern: str, *, drops_gaps: bool = False) -> None:
        self._drops_gaps = drops_gaps
        self._atoms: dict[str, int] = {}
        self._template = self._translate(pattern)
        super().__init__(list(map(_probe, self._atoms)))

    def _translate(self, pattern: str, scope: str = "{}") -> str:
        """Write the pattern for `re`, with `%(N)s` in place of atom N."""
        parts = list(_PART.finditer(pattern))
        if sum(len(part[0]) for part in parts) != len(pattern):
            raise Unfollowed
        template = ""
        for part in parts:
            if part["atom"]:
                template += self._slot(scope.format(part["atom"])) + (part["repeat"] or "")
            elif part["caseless"]:
                template += self._translate(part[0].replace("(?i:", "(?:"), "(?i:{})")
            elif part[0] == "$":
                template += rf"(?=\x00|{self._slot(chr(10))})"
            elif part[0] == r"\z":
                template += r"(?=\x00)"
            else:
                template += "(?:" if part[0] == "(" else part[0]
        return template

    def _slot(self, atom: str) -> str:
        return f"%({self._atoms.setdefault(atom, len(self._atoms))})s"

    def _cut(self, kinds: np.ndarray, matches: np.ndarray, starts: np.ndarray) -> None:
        sets = {str(atom): _set_of(np.flatnonzero(matched)) for atom, matched in enumerate(matches)}
        edged = np.insert(kinds, np.append(np.flatnonzero(starts), len(kinds)), EDGE)
        gaps_and_matches = re.split(f"({self._template % sets})".encode(), edged.tobytes())
        lengths = np.fromiter(map(len, gaps_and_matches), np.int64, len(gaps_and_matches))
        if not lengths[1::2].all():  # The libraries go on differently after an empty match.
            raise Unfollowed
        if self._drops_gaps and lengths[1::2].sum() < len(kinds):
            raise Unfollowed
        cuts = np.zeros(len(edged) + 1, bool)
        cuts[np.cumsum(lengths)] = True
        starts |= cuts[:-1][edged != EDGE]


class PatternSplitter:
    """The steps of a byte-level pre-tokenizer. Raises `Unfollowed` where one is of another kind."""

    def __init__(self, steps: list[dict[str, Any]]) -> None:
        to_bytes = [index for index, step in enumerate(steps) if step["type"] == "ByteLevel"]
        if len(to_bytes) != 1 or steps[to_bytes[0]]["add_prefix_space"]:
            raise Unfollowed
        at = to_bytes[0]
        own = [Matches(patterns.BYTE_LEVEL)] if steps[at]["use_regex"] else []
        self._on_text = [*map(_step, steps[:at]), *own]
        self._on_bytes = list(map(_step, steps[at + 1 :]))  # Falcon goes on to cut the bytes' stand-ins.

    def starts(self, text: Text) -> np.ndarray:
        """Whether each byte starts a piece."""
        starts, firsts, codes = text.document_starts(), text.character_offsets(), text.codes()
        own = starts[firsts]
        for step in self._on_text:
            step.cut(codes, text.characters, own)
        starts[firsts] = own
        if self._on_bytes:
            codes = CODE_OF_BYTE.take(text.array)
            for step in self._on_bytes:
                step.cut(codes, CHARACTER_OF_BYTE.values(), starts)
        return starts


def is_local(steps: list[dict[str, Any]]) -> bool:
    """Whether the steps decide by those two characters alone if a word ends at a space, line end or comma."""
    try:
        PatternSplitter(steps)
    except Unfollowed:
        return False
    split_by = [step["pattern"]["Regex"] for step in steps if step["type"] == "Split"]
    return all(RUN.fullmatch(each) or each in _LOCAL or patterns.ends_words(each) for each in split_by)


def _step(step: dict[str, Any]) -> SplitStep:
    from tokenizers import pre_tokenizers

    match step:
        case {"type": "Digits", "individual_digits": individual}:
            return Runs(pre_tokenizers.Digits(individual_digits=True), repeated=not individual)
        case {"type": "Punctuation", "behavior": "Isolated" | "Contiguous" as behavior}:
            return Runs(pre_tokenizers.Punctuation("isolated"), repeated=behavior == "Contiguous")
        case {"type": "Split", "behavior": "Isolated", "invert": False, "pattern": {"Regex": pattern}}:
            run = RUN.fullmatch(pattern)
            if not run or (run["lead"] and not run["repeated"]):
                return Matches(pattern)
            lead = _probe(r"\s") if run["lead"] else None
            return Runs(_probe(run["atom"]), repeated=bool(run["repeated"]), lead=lead)
        case {"type": "Split", "behavior": "Removed", "invert": True, "pattern": {"Regex": pattern}}:
            return Matches(pattern, drops_gaps=True)
    raise Unfollowed


def _probe(atom: str) -> Any:
    from tokenizers import Regex, pre_tokenizers

    return pre_tokenizers.Split(Regex(atom), "isolated")


def _set_of(kinds: np.ndarray) -> str:
    listed = "".join(rf"\x{kind:02x}" for kind in kinds)
    return f"[{listed}]" if listed else r"[^\x00-\xff]"
