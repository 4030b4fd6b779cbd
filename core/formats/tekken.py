"""Mistral's Tekken, read by mistral-common.

It is a rank file whose ids come after a block of special tokens, and whose list is longer than
its vocabulary.
"""

import re
import tempfile
from pathlib import Path

from .base import Tokenizer
from .blueprint import Blueprint
from .ranks import RankTokenizer


def recognises(data: bytes) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*\{", data)) and b'"default_num_special_tokens"' in data


def build(blueprint: Blueprint) -> Tokenizer:
    return TekkenTokenizer(blueprint)


class TekkenTokenizer(RankTokenizer):
    """The library's ranks, shifted to be ids. Shifting keeps their order, and so every merge."""

    library = "mistral-common"

    def __init__(self, blueprint: Blueprint) -> None:
        import ijson
        from mistral_common.tokens.tokenizers.base import SpecialTokenPolicy
        from mistral_common.tokens.tokenizers.tekken import Tekkenizer

        data = blueprint.data.removeprefix(b"\xef\xbb\xbf")
        with tempfile.TemporaryDirectory() as folder:  # The library reads paths only.
            path = Path(folder, "tekken.json")
            path.write_bytes(data)
            tekken = Tekkenizer.from_file(path)
        shift = tekken.num_special_tokens
        ranks = {
            tekken.id_to_byte_piece(i, SpecialTokenPolicy.RAISE): i for i in range(shift, tekken.n_words)
        }
        pattern = next(ijson.items(data, "config.pattern"))
        special = {str.__str__(tekken.id_to_piece(token_id)): token_id for token_id in range(shift)}
        super().__init__(blueprint, ranks, pattern, special)
        self._bos_id = tekken.bos_id

    def _around(self) -> tuple[list[int], list[int]]:
        return [self._bos_id], []
