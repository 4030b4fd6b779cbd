"""A character vocabulary, one entry a line, as people make for small Keras models.

With an [UNK] line, ids are line numbers from 0. Without one, 0 is padding, 1 is unknown and the
lines follow from 2, as in Keras's TextVectorization: "a\\nb\\n" encodes "bad" as [3, 2, 1].
"""

import re
from collections.abc import Sequence
from itertools import accumulate

from ..errors import TokenloupeError
from ..text.messages import listed, say
from .base import Kind, Token, Tokenizer
from .blueprint import Blueprint
from .lines import sniffed_lines, vocabulary_lines

UNKNOWN = "[UNK]"
MARKER = re.compile(r"\[\w+\]|<[^\s<>]+>")


def recognises(data: bytes) -> bool:
    entries = [line.rstrip(" \t") or line for line in sniffed_lines(data) if line]
    return bool(entries) and sum(len(e) == 1 or bool(MARKER.fullmatch(e)) for e in entries) > len(entries) / 2


def build(blueprint: Blueprint) -> Tokenizer:
    file = blueprint.file_name
    lines = vocabulary_lines(blueprint.data, file)
    seen: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if len(line) > 1 and not MARKER.fullmatch(line):
            raise TokenloupeError(
                say(
                    "{file}, line {line}: {entry!r} is neither one character nor a marker such as [UNK]. "
                    "Give each character a line of its own, with no spaces beside it.",
                    file=file,
                    line=number,
                    entry=line[:40],
                )
            )
        if line and seen.setdefault(line, number) != number:
            raise TokenloupeError(
                say(
                    "{file}, line {line}: {entry!r} is also on line {first}. Remove one of them.",
                    file=file,
                    line=number,
                    entry=line,
                    first=seen[line],
                )
            )
    tokenizer = CharacterTokenizer(blueprint, lines if UNKNOWN in seen else ["", UNKNOWN, *lines])
    if blank := [str(number) for number, line in enumerate(lines, 1) if not line and number > 1]:
        tokenizer.notes.append(
            say(
                "{file} has empty lines ({lines}). Each keeps its id and matches no text.",
                file=file,
                lines=listed(blank, 5),
            )
        )
    return tokenizer


class CharacterTokenizer(Tokenizer):
    algorithm = "characters"
    library = "tokenloupe"
    unk_id: int

    def __init__(self, blueprint: Blueprint, entries: list[str]) -> None:
        super().__init__(blueprint)
        self._entries = entries
        self._id_of = {entry: number for number, entry in enumerate(entries) if len(entry) == 1}
        self.special_tokens = {entry: number for number, entry in enumerate(entries) if len(entry) > 1}
        self.unk_id = self.special_tokens[UNKNOWN]
        self.ids = range(len(entries))
        self.base_size = len(entries)

    def _token(self, token_id: int) -> Token:
        entry = self._entries[token_id]
        return Token(token_id, entry, entry.encode(), Kind.ORDINARY if len(entry) == 1 else Kind.SPECIAL)

    def _fold_case(self, text: str) -> str:
        return text.lower() if self.blueprint.settings.lowercase else text

    def _encode(self, texts: Sequence[str], special: bool) -> list[list[int]]:
        if special:
            return [self._encode_around_special(text) for text in texts]
        id_of, unknown = self._id_of.get, self.unk_id
        return [[id_of(character, unknown) for character in self._fold_case(text)] for text in texts]

    def _decode(self, batch: Sequence[Sequence[int]]) -> list[str]:
        return ["".join(map(self._entries.__getitem__, ids)) for ids in batch]

    def _ends(self, text: str, ids: list[int], special: bool) -> list[int]:
        if special:
            return self._ends_around_special(text)
        ends = accumulate(len(character.encode()) for character in text)
        return [end for character, end in zip(text, ends, strict=True) for _ in self._fold_case(character)]
