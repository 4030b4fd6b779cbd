"""Comparing a fast engine with the reference, document by document."""

import threading

import numpy as np

from core import readers
from core.measuring.counting import Counting
from core.measuring.text import Text
from core.text import fidelity

# What the libraries treat specially: contractions, every kind of space, controls, marks, case, scripts.
ATOMS = [
    *"aAbestSTdm0189 \t\n\r'/.,!?#_-<>|[]",
    *"\0\x04\x0b\x0c\x1c\x1f\x7f\x85\xa0\xad\u1680\u180e\u2003\u2028\u200b\u200d\u3000\ufeff\ufffd▁",
    *"éÉüßſ\u212aİıǅʰªΣςй\u0301\u0323\u0308\u0344\u093c\u093f\u094d\u0e31\u0e33\u3099\uff9e\ufe0f\u0600",
    *"कก中山あカｶー한\u1100\u1161\u11a8٣²½Ⅷ，’…ﬁＡ😀🇳\U0001f3fd\U0001fae8\U00010940\U000e0041\u0378",
    *("  ", "\r\n", "\n\n", " " * 9, "'s", "'LL", "'ve", "'Re", "n't", " do not", "the", " the", "ing", "##"),
    *(
        "1234567",
        "a" * 50,
        "é" * 51,
        "=" * 17,
        "ΟΔΟΣ",
        "<s>",
        "</s>",
        "＜/s＞",
        "<unk>",
        "＜unk＞",
        "[UNK]",
        "[CLS]",
    ),
    *("<|endoftext|>", "<｜User｜>", "|||IP_ADDRESS|||", "<0x41>", "<mask>", "<start_of_turn>", "[INST]"),
]


def figures(tokenizer, engine, documents):
    """Everything that a stored figure is made from, and how many documents the engine took."""
    counted = Counting(tokenizer, engine, threading.Event()).count(Text(readers.to_array(documents)))
    seen = np.flatnonzero(counted.histogram)
    return {
        "lengths": counted.lengths.tolist(),
        "ids": dict(zip(seen.tolist(), counted.histogram[seen].tolist(), strict=True)),
        "exact": counted.exact,
        "garbled": (counted.garbled, counted.garbled_characters),
        "shortfall": {c: n for c, n in fidelity.fold_counts(counted.shortfall).items() if n},
    }, counted.fast


def disagreements(tokenizer, engine, documents):
    """The documents on which the two differ, found by halving."""
    if figures(tokenizer, engine, documents)[0] == figures(tokenizer, None, documents)[0]:
        return
    if len(documents) == 1:
        yield documents[0]
        return
    yield from disagreements(tokenizer, engine, documents[: len(documents) // 2])
    yield from disagreements(tokenizer, engine, documents[len(documents) // 2 :])
