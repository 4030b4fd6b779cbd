"""Train a new vocabulary with the maker's trainer, under the base's stages and special tokens."""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import TokenloupeError
from ..formats.base import refusing
from ..formats.sentence_piece import NORMAL, SPACE_MARK
from ..formats.tokenizer_json import BYTE_OF_CHARACTER
from ..progress import Progress
from .converting import every_pair
from .draft import Draft, Pair
from .extending import ONE_KIND
from .words import Words

# The trainers of `tokenizers` take no counts, so a word is repeated. This bounds the repeats.
MOST_REPEATS = 10_000_000
BETWEEN_WORDS = "\uffff"
RARE_CHARACTERS = 0.0005  # The share of the text that may fall back to bytes.
_SPANS = f"{ONE_KIND.pattern}|\\p{{N}}|[\\s\\S]"

Vocabulary = tuple[list[str], list[Pair], dict[str, float]]  # Pieces, merges and scores.


def trained(draft: Draft, words: Words, size: int, progress: Progress) -> Draft:
    """Train up to `size` tokens, the reserved ones included. There are fewer where the text runs out."""
    reserved = sorted(draft.reserved, key=draft.vocab.__getitem__)
    if size <= len(reserved):
        raise TokenloupeError(
            f"The special and byte tokens alone take {len(reserved):,} ids. Ask for a larger size."
        )
    train = _by_sentencepiece if draft.proto else _by_tokenizers
    with refusing("The trainer refused this text or size", "Give more text, or another size."):
        pieces, merges, scores = train(draft, words, size - len(reserved), progress)
    pieces = [piece for piece in pieces if piece not in draft.reserved]
    if len(reserved) + len(pieces) > size:
        raise TokenloupeError(
            f"The special tokens and this text's single characters take {len(reserved) + len(pieces):,} ids. "
            "Ask for that size or more."
        )
    # Reserved tokens stay before or after the learned ones, as in the base, so <s> is often still 1.
    first = min(token_id for piece, token_id in draft.vocab.items() if piece not in draft.reserved)
    before = [piece for piece in reserved if draft.vocab[piece] < first]
    ordered = [*before, *pieces, *reserved[len(before) :]]
    vocab = {piece: token_id for token_id, piece in enumerate(ordered)}
    return replace(draft, vocab=vocab, merges=merges, scores=scores)


def _counted(words: Words, progress: Progress) -> Iterator[tuple[str, int]]:
    scale = min(1, MOST_REPEATS / max(words.weight.sum(), 1))
    # Rounded up or down at random, so that a source of little weight isn't lost or blown up.
    repeats = (words.weight * scale + np.random.default_rng(0).random(len(words))).astype(int).tolist()
    for done, (word, times) in enumerate(zip(words.text.to_pylist(), repeats, strict=True)):
        if done % 10_000 == 0:
            progress("Training", done, 2 * len(words))
        if times:
            yield word, times


def _by_tokenizers(draft: Draft, words: Words, wanted: int, progress: Progress) -> Vocabulary:
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers, trainers

    counted = list(_counted(words, progress))
    marks = {
        n: mark for n in ("continuing_subword_prefix", "end_of_word_suffix") if (mark := draft.options.get(n))
    }
    # Listed as special, a reserved token that the trainer learns again is not counted twice.
    options: dict[str, Any] = {"special_tokens": sorted(draft.reserved), "show_progress": False}
    options["vocab_size"] = wanted + len(draft.reserved)
    if draft.byte_level:
        options["initial_alphabet"] = list(BYTE_OF_CHARACTER)
    elif draft.byte_tokens and draft.algorithm == "BPE":
        options |= {
            "initial_alphabet": [SPACE_MARK],
            "limit_alphabet": min(_common_characters(counted), wanted),
        }
    backend = Tokenizer(getattr(models, draft.algorithm)())
    splits: list[Any] = [pre_tokenizers.CharDelimiterSplit(BETWEEN_WORDS)]
    if draft.byte_tokens:
        splits.append(pre_tokenizers.Split(Regex(_SPANS), "isolated"))
    backend.pre_tokenizer = pre_tokenizers.Sequence(splits)
    trainer = getattr(trainers, f"{draft.algorithm.replace('BPE', 'Bpe')}Trainer")(**options, **marks)
    backend.train_from_iterator(((word + BETWEEN_WORDS) * times for word, times in counted), trainer)
    model = json.loads(backend.to_str())["model"]
    if draft.algorithm == "Unigram":
        return [piece for piece, _ in model["vocab"]], [], dict(model["vocab"])
    return sorted(model["vocab"], key=model["vocab"].get), list(map(tuple, model.get("merges", ()))), {}


def _common_characters(counted: list[tuple[str, int]]) -> int:
    """How many distinct characters make up nearly all of the text."""
    codes = np.frombuffer("".join(word for word, _ in counted).encode("utf-32-le"), np.uint32)
    times = np.repeat([times for _, times in counted], [len(word) for word, _ in counted])
    rarest_first = np.sort(np.bincount(codes, times))
    return int(np.count_nonzero(np.cumsum(rarest_first) > RARE_CHARACTERS * times.sum())) + 1


def _by_sentencepiece(draft: Draft, words: Words, wanted: int, progress: Progress) -> Vocabulary:
    import sentencepiece

    spec, written = draft.proto.trainer_spec, io.BytesIO()
    # The words are normalized already, and a tab or a line end would break the trainer's input.
    lines = [
        f"{part.replace(SPACE_MARK, ' ')}\t{times}"
        for word, times in _counted(words, progress)
        for part in re.findall(r"[^\t\r\n\0]{1,1000}", word)
    ]
    rules = ("split_by_unicode_script", "split_by_number", "split_digits", "max_sentencepiece_length")
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=written,
        input_format="tsv",
        model_type=draft.algorithm.lower(),
        vocab_size=wanted + 1,  # Its own unknown token is not kept.
        hard_vocab_limit=False,
        character_coverage=1 - RARE_CHARACTERS if spec.byte_fallback else 1.0,
        allow_whitespace_only_pieces=spec.allow_whitespace_only_pieces,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
        **{rule: getattr(spec, rule) for rule in rules},
    )
    model = type(draft.proto).FromString(written.getvalue())
    scores = {p.piece: p.score for p in model.pieces if p.type == NORMAL and p.piece not in draft.reserved}
    return list(scores), every_pair(scores, scores) if draft.algorithm == "BPE" else [], scores
