"""Cut text into the words that a tokenizer's model sees."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from ..formats.sentence_piece import SPACE_MARK
from ..measuring.engines import splitting as in_bulk
from ..measuring.engines.any_pattern import SPELLINGS
from ..measuring.engines.byte_level import Screen
from ..measuring.text import Text, binary_array, join_pieces
from ..readers import to_array
from .converting import NO_LEADING_SPACES
from .draft import Draft, Json

ASCII_SPACES = b" \t\n\r\x0b\x0c"


@dataclass(frozen=True)
class WordSplitter:
    """A draft's normalizer, pre-tokenizer and added tokens, small enough to send with every task.

    Running the pre-tokenizer over all the text would take most of the time. So the text is first cut
    into runs, at spaces that no token reaches across, and each distinct run is split once.
    """

    normalizers: list[Json]
    pre_tokenizers: list[Json]
    added: list[str]  # They are matched before the model runs, so no word holds one.
    joining: bytes  # The bytes that some token has before a space.
    dummy_space: bool

    @classmethod
    def of(cls, draft: Draft) -> "WordSplitter":
        normalizers = draft.steps("normalizer")
        # A run starts with the space before it, so these two would take it for the start of a text.
        kept = [step for step in normalizers if step["type"] != "Prepend" and step != NO_LEADING_SPACES]
        dummy_space = any(step["type"] == "Prepend" for step in normalizers)
        added = [piece for piece, flags in draft.added.items() if not flags["special"]]
        space = "Ġ" if draft.byte_level else SPACE_MARK
        spanning = [piece for piece in draft.vocab if space in piece.lstrip(space)]
        joining = {found[0] for piece in spanning for found in re.findall(b"[^ ] ", draft.data(piece))}
        return cls(kept, draft.steps("pre_tokenizer"), added, bytes(joining), dummy_space)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def run_starts(self, text: Text) -> np.ndarray:
        """The offsets at which the runs of these documents start."""
        data = text.array
        joins = np.zeros(256, bool)
        joins[list(self.joining + ASCII_SPACES)] = True
        starts = text.document_starts()
        starts[1:] |= (data[1:] == ord(" ")) & ~joins[data[:-1]]
        return np.flatnonzero(starts)

    def split(self, runs: Text) -> tuple[pa.LargeStringArray, np.ndarray]:
        """The words of many runs, and the run that each is from."""
        try:
            slow, words, run = self._split_at_once(runs)
        except in_bulk.Unfollowed:
            slow, words, run = np.ones(len(runs), bool), to_array([]), np.zeros(0, np.int64)
        split = list(map(self.words, runs.where(slow).strings))
        lengths = np.fromiter(map(len, split), np.int64, len(split))
        words = pa.concat_arrays([words, to_array(list(chain.from_iterable(split)))])
        return words, np.concatenate([run, np.repeat(np.flatnonzero(slow), lengths)])

    def words(self, text: str) -> list[str]:
        """The words of a run, spelled as the vocabulary spells tokens."""
        normalize, split = self._stages
        parts = self._added.split(normalize(text)) if self.added else (normalize(text),)
        return [word for part in parts if part for word, _ in split(part)]

    def _split_at_once(self, runs: Text) -> tuple[np.ndarray, pa.LargeStringArray, np.ndarray]:
        """Split for a byte-level BPE as the fast engines do. First comes whether each run was left out."""
        forms = [step["type"] for step in self.normalizers]
        if forms not in ([], ["NFC"], ["NFKC"]):
            raise in_bulk.Unfollowed
        left_out = Screen(forms[0] if forms else None, self.added).refuses(runs)
        if not len(plain := runs.where(~left_out)):
            raise in_bulk.Unfollowed
        starts = np.flatnonzero(self._in_bulk.starts(plain))
        letters = join_pieces(SPELLINGS, plain.array)
        words = binary_array(letters.offsets[np.append(starts, len(plain.data))], letters.data)
        run = np.flatnonzero(~left_out)[np.searchsorted(plain.offsets, starts, "right") - 1]
        return left_out, words.view(pa.large_string()), run

    @cached_property
    def _in_bulk(self) -> in_bulk.PatternSplitter:
        return in_bulk.PatternSplitter(self.pre_tokenizers)

    @cached_property
    def _stages(self) -> tuple[Callable[[str], str], Callable[[str], list[tuple[str, object]]]]:
        import tokenizers

        spec = {
            "normalizer": {"type": "Sequence", "normalizers": self.normalizers},
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": self.pre_tokenizers},
            "model": {"type": "BPE", "vocab": {}, "merges": []},
        }
        stages = tokenizers.Tokenizer.from_str(json.dumps(spec))
        normalize = stages.normalizer.normalize_str if self.normalizers else str
        return normalize, stages.pre_tokenizer.pre_tokenize_str

    @cached_property
    def _added(self) -> re.Pattern[str]:
        normal = sorted(filter(None, map(self._stages[0], self.added)), key=len, reverse=True)
        return re.compile("|".join(map(re.escape, normal)))
