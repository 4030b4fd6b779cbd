"""A folder run by transformers' own classes, and never by the folder's code."""

import importlib
import logging
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import TokenloupeError
from ..text.messages import say
from .base import Kind, Token, Tokenizer, wrap_errors
from .blueprint import Blueprint, template_name
from .offsets import ends_before_rewriting
from .tokenizer_json import JsonTokenizer

ALIGNED_BYTES = 4000  # Aligning is quadratic; past this, token lengths alone place the spans.


def build(blueprint: Blueprint) -> Tokenizer:
    named = blueprint.config.get("tokenizer_class")
    if blueprint.config.get("auto_map") and not hasattr(import_transformers(), str(named)):
        raise TokenloupeError(
            say(
                "This tokenizer ({name}) is code in its own repository, and Tokenloupe runs none. "
                "Export it as tokenizer.json, a SentencePiece model or a rank file, and load that.",
                name=named,
            )
        )
    backend = _auto_tokenizer(blueprint)
    if hasattr(backend, "backend_tokenizer"):
        tokenizer: Tokenizer = JsonTokenizer(blueprint, backend.backend_tokenizer.to_str())
        if tokenizer.vocab_size <= len(tokenizer.special_tokens) + 1:  # It builds an empty one silently.
            raise TokenloupeError(
                say("The config names {name}, but its vocabulary file is missing. Add that file.", name=named)
            )
    else:
        tokenizer = PythonTokenizer(blueprint, backend)
    # A class has defaults that its config need not repeat.
    tokenizer.named_tokens = {k: v for k, v in backend.special_tokens_map.items() if isinstance(v, str)}
    tokenizer.notes.append(say("Loaded through transformers, as {name}.", name=type(backend).__name__))
    return tokenizer


def stated_class(
    config: Mapping[str, Any], model_config: Mapping[str, Any]
) -> tuple[str, list[str] | None] | None:
    """Return the class that the configs name and the files that it reads, or None if they name no class.

    The files are None where transformers doesn't ship the class.
    """
    named = config.get("tokenizer_class") or model_config.get("tokenizer_class")
    if not (named or config.get("auto_map") or model_config.get("model_type")):
        return None
    import_transformers()
    from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES, tokenizer_class_from_name

    usual = TOKENIZER_MAPPING_NAMES.get(str(model_config.get("model_type")))
    names = [str(name) for name in (named or config.get("auto_map"), usual) if name]
    if not names:
        return None
    classes = list(map(tokenizer_class_from_name, names))
    if classes[0] is None:
        return names[0], None
    with _needing_packages(names[0]):
        files = {name: None for each in classes for name in getattr(each, "vocab_files_names", {}).values()}
    return names[0], [name for name in files if not name.startswith(("tokenizer.json", "tokenizer_config"))]


def import_transformers() -> ModuleType:
    """Import transformers without its warning that torch is absent, unless the user already has."""
    if "transformers" not in sys.modules:
        logging.getLogger("transformers").addFilter(lambda record: record.levelno >= logging.ERROR)
        importlib.import_module("transformers").logging.set_verbosity_error()
    return importlib.import_module("transformers")


def _auto_tokenizer(blueprint: Blueprint) -> Any:
    lowercase = blueprint.settings.lowercase
    options = {} if lowercase is None else {"do_lower_case": lowercase}
    fault = say("transformers can't load {file}", file=blueprint.file_name)
    with (
        tempfile.TemporaryDirectory() as folder,
        wrap_errors(fault, say("Check the class that its config names, or move the config away.")),
        _needing_packages(blueprint.file_name),
    ):
        for name, data in {**blueprint.companions, blueprint.file_name: blueprint.data}.items():
            if not template_name(name):
                Path(folder, Path(name).name).write_bytes(data)
        return import_transformers().AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False, local_files_only=True, **options
        )


@contextmanager
def _needing_packages(what: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # Advice on packages that leave the ids alone.
            yield
    except ImportError as error:
        cause = " ".join(str(error).split())[:300]
        raise TokenloupeError(
            say("transformers needs another package to run {name}. {cause}", name=what, cause=cause)
        ) from error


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
        two_bytes = self.backend.tokenize("\u07ff")
        self._spells_bytes = len(two_bytes) == 2 and "\xdf" in two_bytes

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
        return [
            self.backend.encode(
                text, add_special_tokens=False, split_special_tokens=self._splits(text, special)
            )
            for text in texts
        ]

    def _splits(self, text: str, special: bool) -> bool:
        """Use the library's switch only where needed, since it also leaves added words unmatched."""
        return not special and any(name in text for name in self.special_tokens)

    def _decode(self, batch: Sequence[Sequence[int]]) -> list[str]:
        plain = {"group_tokens": False} if self._delimiter else {}  # Else "LL" would decode as "L".
        return [self.backend.decode(list(ids), clean_up_tokenization_spaces=False, **plain) for ids in batch]

    def _ends(self, text: str, ids: list[int], special: bool) -> list[int]:
        """Align the tokens' text with the input, since these classes give no offsets."""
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
