"""Add tokens to a BPE by learning further merges on top of its own cuts.

New merges rank below every old one. So a text is first cut exactly as before, and then some
neighbours are joined: it can't need more tokens, and it decodes as it did.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import regex

from ..errors import TokenloupeError
from ..formats.sentence_piece import SPACE_MARK
from ..measuring.text import offsets_of
from ..progress import Progress, step
from ..text.messages import advise, say
from .draft import Draft, Pair, as_bytes_piece
from .merging import GAP, Merger, Parts
from .splitting import WordSplitter
from .words import Words

WORDS_AT_ONCE = 20_000
WORDS_IN_A_ROW = 200  # An encoding for each word would cost more than cutting it.
_FOLDED = -2  # In place of a character's later bytes.
# With no split pattern, a token keeps to SentencePiece's rule: letters, or symbols, or digits, or spaces.
ONE_KIND = regex.compile(
    rf"{SPACE_MARK}?([\p{{L}}\p{{M}}\u200c\u200d]+|[^\p{{L}}\p{{N}}\s{SPACE_MARK}]+)|{SPACE_MARK}+"
)
DIGITS = regex.compile(rf"{SPACE_MARK}?\p{{N}}+")
_START_AFRESH = say("Use `train` to start afresh like it, or choose another tokenizer.")


class NewToken(NamedTuple):
    piece: str
    merge: Pair | None  # None for a character that fell back to bytes.
    old_ids: Parts  # The tokens that spelled it before.
    uses: int  # In the training text, when it was learned. Longer tokens took some of these later.


def check_extendable(draft: Draft, name: str) -> None:
    if draft.algorithm != "BPE":
        fact = say(
            "{name} is a {algorithm} tokenizer, which has no merges to continue: a new token would change "
            "how other words are cut.",
            name=name,
            algorithm=draft.algorithm,
        )
        raise TokenloupeError(advise(fact, _START_AFRESH, "train"))
    check_unmarked(draft, name)


def check_unmarked(draft: Draft, name: str) -> None:
    if mark := draft.prefix or draft.suffix:
        fact = say(
            "{name} marks a token's place in a word with {mark!r}, and only byte-level and SentencePiece "
            "merges can be changed.",
            name=name,
            mark=mark,
        )
        raise TokenloupeError(advise(fact, _START_AFRESH, "train"))


def learn_tokens(
    draft: Draft, words: Words, most: int, rules: "TokenRules", progress: Progress
) -> list[NewToken]:
    """Learn up to `most` tokens. The first N of them are what asking for N would give."""
    ids, word = cut_words(draft, words, step(progress, say("Cutting the words"), 0, 1, 2))
    first_id = max(draft.pieces) + 1
    characters = _fold_characters(draft, ids)
    real = ids != _FOLDED
    ids[np.isin(ids, [draft.vocab[piece] for piece in draft.reserved])] = GAP
    merger, place = Merger(words, ids[real], word[real], first_id), np.cumsum(real) - 1
    for byte_tokens, places in characters.items():
        merger.offer_character(byte_tokens, place[places])

    pieces, tokens, known = dict(draft.pieces), list[NewToken](), set(draft.vocab)
    known |= _parts_of_unreachable(draft) if draft.proto else set()

    def spell(parts: Parts) -> str:
        if parts in characters:
            return bytes(draft.byte_tokens[pieces[part]] for part in parts).decode()
        return draft.join_pieces(pieces[parts[0]], pieces[parts[1]])

    def is_allowed(parts: Parts) -> bool:
        return (piece := spell(parts)) not in known and rules.allow(piece)

    for parts, count in islice(merger.learn(is_allowed), most):
        old_ids = chain(*((part,) if part < first_id else tokens[part - first_id].old_ids for part in parts))
        merge = None if parts in characters else (pieces[parts[0]], pieces[parts[1]])
        pieces[first_id + len(tokens)] = piece = spell(parts)
        known.add(piece)
        tokens.append(NewToken(piece, merge, tuple(old_ids), count))
        if len(tokens) % 100 == 0:
            progress(say("Learning merges"), most + len(tokens), 2 * most)
    return tokens


def add_tokens(draft: Draft, tokens: Sequence[NewToken], ids: Sequence[int] | None = None) -> Draft:
    """Add the tokens with these ids, or else after the highest."""
    first_id = max(draft.pieces) + 1
    ids = range(first_id, first_id + len(tokens)) if ids is None else ids
    pieces = [token.piece for token in tokens]
    return replace(
        draft,
        vocab={**draft.vocab, **dict(zip(pieces, ids, strict=True))},
        merges=[*draft.merges, *(token.merge for token in tokens if token.merge)],
        scores={**draft.scores, **dict(zip(pieces, _scores_below(draft), strict=False))},
    )


def cut_words(draft: Draft, words: Words, progress: Progress) -> tuple[np.ndarray, np.ndarray]:
    """The ids of all words, with a GAP after each, and the word that each place belongs to."""
    ids, lengths = [np.zeros(0, np.int32)], [np.zeros(0, np.int64)]
    for start in range(0, len(words), WORDS_AT_ONCE):
        progress(say("Cutting the words"), start, len(words))
        some = words.text.slice(start, WORDS_AT_ONCE).to_pylist()
        rows = [some[at : at + WORDS_IN_A_ROW] for at in range(0, len(some), WORDS_IN_A_ROW)]
        cuts = draft.cutter.encode_batch(rows, is_pretokenized=True, add_special_tokens=False)
        for row, cut in zip(rows, cuts, strict=True):
            ids.append(np.array(cut.ids, np.int32))
            lengths.append(np.bincount(np.array(cut.word_ids, np.int64), minlength=len(row)))
    length = np.concatenate(lengths)
    word = np.repeat(np.arange(len(words), dtype=np.int32), length + 1)
    return np.insert(np.concatenate(ids), offsets_of(length)[1:], GAP), word


def _fold_characters(draft: Draft, ids: np.ndarray) -> dict[Parts, list[int]]:
    """Find the characters that fall back to several bytes, and mark all but each one's first as folded."""
    byte_of = np.zeros(max(draft.pieces) + 2, np.uint8)  # The last entry serves GAP.
    byte_of[[draft.vocab[piece] for piece in draft.byte_tokens]] = list(draft.byte_tokens.values())
    data = byte_of[ids]
    firsts = np.flatnonzero(data >= 0xC0)
    lengths = 2 + (data[firsts] >= 0xE0) + (data[firsts] >= 0xF0)
    found = defaultdict(list)
    for first, length in zip(firsts.tolist(), lengths.tolist(), strict=True):
        found[tuple(ids[first : first + length].tolist())].append(first)
    ids[(data >= 0x80) & (data < 0xC0)] = _FOLDED
    return dict(found)


def _scores_below(draft: Draft) -> Iterator[float]:
    """Make falling SentencePiece scores. They are 32-bit, and Llama's end at -1e9, where 1 rounds away."""
    score = np.float32(min(draft.scores.values(), default=0))
    while draft.proto:
        score = min(score - np.float32(1), np.nextafter(score, np.float32(-np.inf)))
        yield float(score)


class TokenRules:
    """Which pieces may become tokens."""

    def __init__(self, draft: Draft, barred: Collection[str] = ()) -> None:
        self._draft, self._splitter, self._barred = draft, WordSplitter.of(draft), barred
        self._joins_digits = not draft.byte_level and any(
            len(piece) > 1 and piece.isascii() and piece.isdigit() for piece in draft.vocab
        )

    def allow(self, piece: str) -> bool:
        draft = self._draft
        if piece in self._barred:
            return False
        piece = draft.bare(piece)
        if not (draft.byte_level or len(piece) == 1 or self._is_one_kind(piece)):
            return False
        try:
            text = draft.data(piece).decode()
        except UnicodeDecodeError:  # Part of a character has no text of its own to test.
            return True
        # Its own text must reach it, with or without a dummy space.
        space = as_bytes_piece(b" ") if draft.byte_level else SPACE_MARK
        return self._splitter.words(text) in ([piece], [space + piece])

    def _is_one_kind(self, piece: str) -> bool:
        return bool(ONE_KIND.fullmatch(piece) or (self._joins_digits and DIGITS.fullmatch(piece)))


def _parts_of_unreachable(draft: Draft) -> set[str]:
    """Find the pieces that would revive unreachable ones, as SentencePiece joins any two that spell one."""
    learned = [piece for piece in draft.vocab if piece not in draft.reserved]
    unreachable = [piece for piece, ids in zip(learned, draft.cut(learned), strict=True) if len(ids) > 1]
    return {
        part for piece in unreachable for cut in range(1, len(piece)) for part in (piece[:cut], piece[cut:])
    }
