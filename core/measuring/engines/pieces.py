"""BERT's WordPiece and T5's Unigram through tokie.

Its normalizers and character classes differ from the reference's on hundreds of characters, and a
Unigram file brings its own table of them. So each character is tried on both libraries when it is
first met, and a document that has one on which they disagree is refused.
"""

import tempfile
import threading
from pathlib import Path
from typing import Any

import numpy as np

from ...formats import Tokenizer
from ...formats.tokenizer_json import JsonTokenizer
from ...text.fidelity import REPLACEMENT
from ..reference import Counted, Reference
from ..text import Text, as_mask, binary_array, join_pieces, offsets_of
from .base import Engine, EngineCount, contains_any, dense_vocabulary, with_long_run

# At both ends, inside a word, alone, doubled, after a letter that is rewritten, and before an accent.
# Text that is all ASCII takes another path through tokie, and so has its own trial.
TRIAL = "{0}a{0}b {0} \xaa{0} {0}\u0301 {0}{0}"
ASCII_TRIAL = "{0}a{0}b {0} {0}{0}"


class Pieces(Engine):
    name = "tokie"

    def __init__(self, tokenizer: JsonTokenizer, anchor: int, doubtful: np.ndarray) -> None:
        import tokie

        self._library, self._anchor, self._doubtful = tokenizer.backend, anchor, doubtful
        self._literals = list(tokenizer.special_tokens)
        stages = {name: getattr(self._library, name) for name in ("normalizer", "pre_tokenizer", "decoder")}
        fields = [
            b'"%s": %s' % (name.encode(), stage.__getstate__())
            for name, stage in (stages | {"model": self._library.model}).items()
        ]
        with tempfile.TemporaryDirectory() as folder:  # The library reads paths only.
            path = Path(folder, "tokenizer.json")
            path.write_bytes(b'{"added_tokens": [], %s}' % b", ".join(fields))
            self._backend = tokie.Tokenizer.from_json(str(path))
        self._agrees: dict[str, bool] = {}
        self._space_id = self._library.token_to_id("▁")
        self._opening: dict[int, bytes] = {}
        self._following: dict[int, bytes] = {}
        self._lock = threading.Lock()

    def refuses(self, text: Text) -> np.ndarray:
        with self._lock:
            self._try([character for character in text.characters if character not in self._agrees])
        disputed = [character for character in text.characters if not self._agrees[character]]
        return contains_any(text, disputed, self._literals) | with_long_run(text)

    def count(self, text: Text, reference: Reference, *, spare_cores: bool) -> EngineCount:
        ids, lengths = self._encode(text.strings)
        doubted = self._is_doubtful(ids, lengths)
        if doubted.any():
            ids, lengths = ids[np.repeat(~doubted, lengths)], lengths[~doubted]
        taken = text.where(~doubted) if doubted.any() else text
        histogram = np.bincount(ids)
        exact = self._exact(taken, ids, lengths, histogram)
        return Counted(
            lengths, histogram, exact, reference.shortfall(taken, ids, histogram), len(taken)
        ), doubted

    def _encode(self, texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
        ids, lengths = self._backend.encode_batch_flat(texts, add_special_tokens=False)  # type: ignore[attr-defined]
        return ids.astype(np.int64), lengths.astype(np.int64)

    def _is_doubtful(self, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """Whether each document's ids show one of the cases that only normalizing reveals."""
        edges, doubted = offsets_of(lengths), np.zeros(len(lengths), bool)
        doubted[np.searchsorted(edges, np.flatnonzero(self._doubtful[ids]), "right") - 1] = True
        # Where normalizing leaves nothing, tokie gives a lone space and the reference no token.
        single = np.flatnonzero(lengths == 1)
        doubted[single[ids[edges[single]] == self._space_id]] = True
        return doubted

    def _try(self, characters: list[str]) -> None:
        if not characters:
            return
        plain = [character for character in characters if character.isascii()]
        trials = [*map(TRIAL.format, characters), *map(ASCII_TRIAL.format, plain)]
        ids, lengths = self._encode(trials)
        right = self._library.encode_batch_fast(trials, add_special_tokens=False)
        found = np.split(ids, np.cumsum(lengths)[:-1])
        for character, ours, theirs in zip(characters + plain, found, right, strict=True):
            self._agrees[character] = self._agrees.get(character, True) and ours.tolist() == theirs.ids

    def _exact(self, text: Text, ids: np.ndarray, lengths: np.ndarray, histogram: np.ndarray) -> int:
        """Count the exact documents. These decoders spell a token one way at the start, one after it."""
        import pyarrow.compute as pc

        if not len(text):
            return 0
        edges, seen = offsets_of(lengths), np.flatnonzero(histogram)
        firsts = edges[:-1][lengths > 0]
        openers, places = np.unique(ids[firsts], return_inverse=True)
        order = (np.cumsum(histogram > 0) - 1)[ids]
        order[firsts] = len(seen) + places
        following = self._spell(self._following, [self._anchor], seen.tolist())
        tokens = join_pieces(following + self._spell(self._opening, [], openers.tolist()), order)
        decoded = binary_array(tokens.offsets[edges], tokens.data)
        return int(as_mask(pc.equal(decoded, binary_array(text.offsets, text.data))).sum())

    def _spell(self, known: dict[int, bytes], before: list[int], ids: list[int]) -> list[bytes]:
        new = [token_id for token_id in ids if token_id not in known]
        lead, *texts = self._library.decode_batch(
            [before, *([*before, token_id] for token_id in new)], skip_special_tokens=False
        )
        known.update(zip(new, (text[len(lead) :].encode() for text in texts), strict=True))
        return [known[token_id] for token_id in ids]


def suits(tokenizer: JsonTokenizer) -> bool:
    """Whether it has the stages of BERT or T5, and no added tokens but special ones."""
    added = tokenizer.backend.get_added_tokens_decoder().values()
    is_plain = not tokenizer.byte_fallback and all(token.special for token in added)
    return is_plain and (_is_bert(tokenizer) or _is_t5(tokenizer))


def build(tokenizer: Tokenizer) -> Engine | None:
    if not isinstance(tokenizer, JsonTokenizer) or tokenizer.unk_id is None or not suits(tokenizer):
        return None
    if not (vocabulary := dense_vocabulary(tokenizer)):
        return None
    doubtful = np.zeros(len(vocabulary), bool)
    if tokenizer.algorithm == "Unigram":
        if "▁" not in vocabulary or any("▁" in piece[1:] for piece in vocabulary):
            return None
        # The libraries weigh the unknown token differently against a piece that holds its character.
        alphabet = {piece for piece in vocabulary if len(piece) == 1}
        doubtful[[i for piece, i in vocabulary.items() if not alphabet.issuperset(piece)]] = True
        doubtful[tokenizer.unk_id] = doubtful.any()
    # Only such a piece could garble a document, and the reference counts those.
    doubtful[[i for piece, i in vocabulary.items() if REPLACEMENT in piece]] = True
    return Pieces(tokenizer, tokenizer.unk_id, doubtful)


def _is_bert(tokenizer: JsonTokenizer) -> bool:
    if _kinds(tokenizer) != ["WordPiece", "BertNormalizer", "BertPreTokenizer", "WordPiece"]:
        return False
    model, normalizer = tokenizer.backend.model, tokenizer.stages["normalizer"][0]
    return (
        (model.unk_token, tokenizer.prefix, model.max_input_chars_per_word) == ("[UNK]", "##", 100)
        and normalizer["clean_text"]
        and normalizer["handle_chinese_chars"]
        and normalizer["strip_accents"] is None
    )


def _is_t5(tokenizer: JsonTokenizer) -> bool:
    if _kinds(tokenizer) != ["Unigram", "Precompiled", "WhitespaceSplit", "Metaspace", "Metaspace"]:
        return False
    marks = tokenizer.stages["pre_tokenizer"][1]
    return (marks["replacement"], marks["prepend_scheme"], marks["split"]) == ("▁", "always", True)


def _kinds(tokenizer: JsonTokenizer) -> list[Any]:
    return [tokenizer.algorithm, *(step["type"] for stage in tokenizer.stages.values() for step in stage)]
