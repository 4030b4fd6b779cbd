"""A folder with no file of another format, run by transformers' own classes and never the folder's code."""

import os
import tempfile
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from typing import Any

from ..errors import TokenloupeError
from .base import Kind, Token, Tokenizer
from .blueprint import Blueprint
from .offsets import ends_before_rewriting
from .tokenizer_json import JsonTokenizer

ALIGNED_BYTES = 4000  # Aligning is quadratic; past this, token lengths alone place the spans.


def build(blueprint: Blueprint) -> Tokenizer:
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # It warns that torch is absent.
    import transformers

    named = blueprint.config.get("tokenizer_class")
    if blueprint.config.get("auto_map") and not hasattr(transformers, str(named)):
        raise TokenloupeError(
            f"This tokenizer ({named}) is code in its own repository, and Tokenloupe runs none. "
            "Export it as tokenizer.json, a SentencePiece model or a rank file, and load that."
        )
    with tempfile.TemporaryDirectory() as folder:
        for name, data in {**blueprint.companions, blueprint.file_name: blueprint.data}.items():
            Path(folder, Path(name).name).write_bytes(data)
        backend = transformers.AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False, local_files_only=True
        )
    if hasattr(backend, "backend_tokenizer"):
        tokenizer: Tokenizer = JsonTokenizer(blueprint, backend.backend_tokenizer.to_str())
        if tokenizer.vocab_size <= len(tokenizer.special_tokens) + 1:  # It builds an empty one silently.
            raise TokenloupeError(
                f"The config names {named}, but its vocabulary file is missing. Add that file."
            )
    else:
        tokenizer = PythonTokenizer(blueprint, backend)
    tokenizer.notes.append(f"Loaded through transformers, as {type(backend).__name__}.")
    return tokenizer


class PythonTokenizer(Tokenizer):
    """One of the tokenizers that transformers implements in Python."""

    algorithm = "other"
    library = "transformers"

    def __init__(self, blueprint: Blueprint, backend: Any) -> None:
        super().__init__(blueprint)
        self.backend = backend
        self._pieces = {token_id: piece for piece, token_id in self.backend.get_vocab().items()}
        self.ids = dict.fromkeys(sorted(self._pieces))
        self.base_size = self.backend.vocab_size
        self.unk_id = self.backend.unk_token_id
        self.unmarked_eot_id = self.backend.eos_token_id
        self.special_tokens = dict(
            zip(self.backend.all_special_tokens, self.backend.all_special_ids, strict=True)
        )
        self._delimiter = getattr(self.backend, "word_delimiter_token", "")  # Speech models' space.
        self.special_tokens.pop(self._delimiter, None)
        self._added = set(self.backend.added_tokens_decoder)
        self._spells_bytes = len(self.backend.tokenize("\u07ff")) == 2 and "\xdf" in self.backend.tokenize(
            "\u07ff"
        )

    def _token(self, token_id: int) -> Token:
        piece = self._pieces[token_id]
        if piece in self.special_tokens:
            return Token(token_id, piece, piece.encode(), Kind.SPECIAL)
        if piece == self._delimiter:
            return Token(token_id, piece, b" ")
        if token_id in self._added:
            return Token(token_id, piece, piece.encode(), Kind.ADDED)
        if self._spells_bytes:
            return Token(token_id, piece, piece.encode("latin-1"))
        text = piece.replace("▁", " ") if "▁" in piece else self.backend.convert_tokens_to_string([piece])
        text = text["text"] if isinstance(text, dict) else text
        return Token(token_id, piece, (text or piece).encode(errors="surrogatepass"))

    def _encode(self, texts: Sequence[str], special: bool) -> list[list[int]]:
        encode = self.backend.encode
        return [encode(text, add_special_tokens=False, split_special_tokens=not special) for text in texts]

    def _decode(self, batch: Sequence[Sequence[int]]) -> list[str]:
        plain = {"group_tokens": False} if self._delimiter else {}  # Else "LL" would decode as "L".
        return [self.backend.decode(list(ids), clean_up_tokenization_spaces=False, **plain) for ids in batch]

    def _ends(self, text: str, ids: list[int], special: bool) -> list[int]:
        """These classes give no offsets, so the tokens' text is aligned with the input."""
        pieces = [self._token(token_id).data for token_id in ids]
        ends = list(accumulate(map(len, pieces)))
        if ends and ends[-1] > ALIGNED_BYTES:
            return ends
        output = b"".join(pieces).decode(errors="replace")
        edits = SequenceMatcher(None, text, output, autojunk=False).get_opcodes()
        return ends_before_rewriting([(text[a:b], output[c:d]) for _, a, b, c, d in edits], ends)

    def _around(self) -> tuple[list[int], list[int]]:
        ids = self.backend.build_inputs_with_special_tokens([-1])
        return ids[: ids.index(-1)], ids[ids.index(-1) + 1 :]
