"""Train a new vocabulary, under the base's stages and special tokens.

Every kind starts from single characters and learns merges as an extension does. So a token occurs in two
documents, and the same text gives the same bytes. The trainers of `tokenizers` ensure neither. WordPiece
keeps the merged pieces, and SentencePiece's trainer chooses and scores a Unigram model among them.
"""

import io
import re
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from ..errors import TokenloupeError
from ..formats.base import wrap_errors
from ..formats.sentence_piece import SPACE_MARK
from ..formats.tokenizer_json import BYTE_OF_CHARACTER
from ..progress import Progress
from ..text.messages import advise, say
from .converting import every_pair
from .draft import Draft
from .extending import NewToken, TokenRules, learn_tokens
from .words import Words

CANDIDATES_PER_TOKEN = 3  # For a Unigram model to choose from.
WEIGHT_STEPS = 16  # SentencePiece takes whole counts, and a source's weight may be a fraction.


def check_trainable(draft: Draft, name: str) -> None:
    if draft.algorithm not in ("BPE", "Unigram", "WordPiece"):
        fact = say("{name} has a token for each word, and no pieces to learn.", name=name)
        raise TokenloupeError(advise(fact, say("Choose a BPE, Unigram or WordPiece tokenizer."), "BASE"))


def train_vocabulary(draft: Draft, words: Words, size: int, progress: Progress) -> Draft:
    """Train up to `size` tokens, the reserved ones included. There are fewer where the text runs out."""
    characters = [piece for piece in _characters(draft, words) if piece not in draft.reserved]
    if (wanted := size - len(draft.reserved) - len(characters)) < 0:
        fact = say("The special tokens and single characters take {ids:,} ids.", ids=size - wanted)
        raise TokenloupeError(advise(fact, say("Give a larger --size."), "--size"))
    start, rules = _with_pieces(draft, characters), TokenRules(draft)
    if draft.algorithm == "Unigram":
        start = replace(start, options={"type": "BPE", "byte_fallback": bool(draft.byte_tokens)})
        candidates = learn_tokens(start, words, CANDIDATES_PER_TOKEN * wanted, rules, progress)
        characters += [token.piece for token in candidates[:wanted] if not token.merge]
        scores = _unigram_scores(words, characters, candidates, size - len(draft.reserved))
        return replace(_with_pieces(draft, scores), scores=scores)
    tokens = learn_tokens(start, words, wanted, rules, progress)
    learned = [token.piece for token in tokens]
    if draft.proto:  # SentencePiece has no merges, and joins whichever neighbours spell the best piece.
        pieces = learned + characters
        scores = {piece: -float(rank) for rank, piece in enumerate(pieces)}
        return replace(_with_pieces(draft, pieces), merges=every_pair(pieces, scores), scores=scores)
    merges = [token.merge for token in tokens if token.merge]
    return replace(_with_pieces(draft, characters + learned), merges=merges)


def _characters(draft: Draft, words: Words) -> list[str]:
    """The pieces that everything is built from. Where bytes stand in, other characters must earn a place."""
    found = sorted(BYTE_OF_CHARACTER if draft.byte_level else words.character_counts())
    if draft.byte_tokens:
        found = [*filter(str.isascii, found), SPACE_MARK]
    marks = dict.fromkeys(product(("", draft.prefix), ("", draft.suffix)))
    return [before + character + after for before, after in marks for character in found]


def _with_pieces(draft: Draft, pieces: Iterable[str]) -> Draft:
    """Put learned pieces in a draft. Reserved tokens keep their side of them, so <s> is often still 1."""
    reserved = sorted(draft.reserved, key=draft.vocab.__getitem__)
    first = min(token_id for piece, token_id in draft.vocab.items() if piece not in draft.reserved)
    before = [piece for piece in reserved if draft.vocab[piece] < first]
    ordered = [*before, *pieces, *reserved[len(before) :]]
    return replace(
        draft, vocab={piece: token_id for token_id, piece in enumerate(ordered)}, merges=(), scores={}
    )


def _unigram_scores(
    words: Words, characters: Sequence[str], candidates: Sequence[NewToken], size: int
) -> dict[str, float]:
    """Choose up to `size` pieces, with all of the characters."""
    import sentencepiece

    # The words are normalized already, and a tab, a line end or a space would break the trainer's input.
    plain = [character for character in characters if character not in "\t\r\n\0 "]
    runs = re.compile(f"[{re.escape(''.join(plain))}]{{1,1000}}")
    lines = [
        f"{run.replace(SPACE_MARK, ' ')}\t{max(1, round(weight * WEIGHT_STEPS))}"
        for word, weight in zip(words.text.to_pylist(), words.weight.tolist(), strict=True)
        for run in runs.findall(word)
    ]
    seeds = [
        f"{t.piece}\t{t.uses * len(t.piece)}\n" for t in candidates if t.merge and runs.fullmatch(t.piece)
    ]
    written = io.BytesIO()
    with (
        tempfile.TemporaryDirectory() as folder,
        wrap_errors(say("The trainer refused this text or size"), say("Give more text, or another size.")),
    ):
        Path(folder, "seeds").write_text("".join(seeds), "utf-8", newline="\n")
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=written,
            input_format="tsv",
            seed_sentencepieces_file=str(Path(folder, "seeds")),
            vocab_size=size - len(characters) + len(plain) + 1,  # Its own unknown token is not kept.
            hard_vocab_limit=False,
            character_coverage=1.0,
            max_sentencepiece_length=64,
            split_by_unicode_script=False,
            split_by_number=False,
            allow_whitespace_only_pieces=True,
            normalization_rule_name="identity",
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            bos_id=-1,
            eos_id=-1,
            minloglevel=2,
        )
    model = sentencepiece.SentencePieceProcessor(model_proto=written.getvalue())
    scores = {model.id_to_piece(at): model.get_score(at) for at in range(1, len(model))}
    longer = [piece for piece in scores if len(piece) > 1][: size - len(characters)]
    lowest = min(scores.values())
    chosen = {piece: scores.get(piece, lowest) for piece in [*longer, *characters]}
    return dict(sorted(chosen.items(), key=lambda item: (-item[1], item[0])))
