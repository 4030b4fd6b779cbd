"""Tokenizers that need no file. The blueprint's data is the name of one."""

import string
from collections.abc import Sequence
from itertools import accumulate

from .base import Kind, Token, Tokenizer
from .blueprint import Blueprint
from .characters import UNKNOWN, CharacterTokenizer

BYT5_SPECIAL = ("<pad>", "</s>", "<unk>")
ASCII_CHARACTERS = string.ascii_lowercase + string.digits + " .,!?;:()[]{}<>-_\n"


def build(blueprint: Blueprint) -> Tokenizer:
    if blueprint.data == b"byt5":
        return ByteTokenizer(blueprint)
    return CharacterTokenizer(blueprint, ["", UNKNOWN, *ASCII_CHARACTERS, "<|endoftext|>"])


class ByteTokenizer(Tokenizer):
    """ByT5: an id is a UTF-8 byte plus 3."""

    algorithm = "bytes"
    library = "tokenloupe"
    ids = range(259)
    base_size = 256
    unk_id = 2

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.special_tokens = {name: token_id for token_id, name in enumerate(BYT5_SPECIAL)}
        self._data = [*map(str.encode, BYT5_SPECIAL), *(bytes([byte]) for byte in range(256))]

    def _token(self, token_id: int) -> Token:
        data = self._data[token_id]
        kind = Kind.SPECIAL if token_id < 3 else Kind.ORDINARY
        return Token(token_id, data.decode(errors="backslashreplace"), data, kind)

    def _encode(self, texts: Sequence[str], special: bool) -> list[list[int]]:
        if special:
            return [self._encode_around_special(text) for text in texts]
        return [[byte + 3 for byte in text.encode()] for text in texts]

    def _decode(self, batch: Sequence[Sequence[int]]) -> list[str]:
        return [b"".join(map(self._data.__getitem__, ids)).decode(errors="replace") for ids in batch]

    def _ends(self, text: str, ids: list[int], special: bool) -> list[int]:
        return list(accumulate(len(self._data[token_id]) for token_id in ids))

    def _around(self) -> tuple[list[int], list[int]]:
        return [], [self.special_tokens["</s>"]]
