"""A user's own tokenizer gets an engine by its structure, and only where that is exact."""

import io
import json
from itertools import product

import pytest
import sentencepiece
from hypothesis import given, settings
from hypothesis import strategies as st

from core import engines, formats
from core.engines import patterns
from core.formats import Blueprint

from .differential import ATOMS, figures
from .lookalikes import byte_level, from_json, rank_file

pieces = st.text("abc", min_size=1, max_size=3)
words = st.lists(st.text("abc ", max_size=40), min_size=5, max_size=20)
ADDED = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), False)


def assert_agrees(tokenizer, documents):
    found, fast = figures(tokenizer, engines.build(tokenizer), documents)
    assert found == figures(tokenizer, None, documents)[0]
    assert fast


@settings(max_examples=30)
@given(st.lists(st.tuples(pieces, pieces), min_size=5, max_size=30), st.booleans(), words)
def test_merges_in_any_order(merges, ignore_merges, documents):
    pairs = [(left.encode(), right.encode()) for left, right in merges]
    spec = byte_level(pairs, unmerged=[b"cab"], ignore_merges=ignore_merges)
    assert_agrees(from_json(spec), [*documents, "cab", *map("".join, merges)])


@settings(max_examples=30)
@given(st.lists(st.text("abc ", min_size=2, max_size=5), min_size=5, max_size=40), words)
def test_ranks_in_any_order(tokens, documents):
    assert_agrees(rank_file([token.encode() for token in tokens], patterns.O200K), documents + tokens)


@pytest.fixture(scope="module")
def shapes(real):
    """Real files with an empty model."""
    specs = {name: json.loads(real(name).blueprint.data) for name in ("t5", "bert-uncased")}
    return {name: s | {"added_tokens": [], "post_processor": None, "model": {}} for name, s in specs.items()}


@settings(max_examples=30)
@given(
    st.dictionaries(st.text("abc▁", min_size=1, max_size=3), st.sampled_from([-1, -2, -3, -2 - 1e-9, -30])),
    words,
)
def test_unigram_scores_that_tie_and_letters_with_no_piece(shapes, scores, documents):
    vocabulary = [["<unk>", 0], *map(list, ({"▁": -2, "a": -2} | scores).items())]
    spec = shapes["t5"] | {"model": {"type": "Unigram", "unk_id": 0, "vocab": vocabulary}}
    tokenizer = from_json(spec)
    engine, documents = engines.build(tokenizer), [*documents, ""]
    assert figures(tokenizer, engine, documents)[0] == figures(tokenizer, None, documents)[0]
    assert engine or any("▁" in piece[1:] for piece in scores)


def test_a_letter_that_is_only_in_longer_pieces_goes_to_the_reference(shapes):
    vocabulary = [["<unk>", -100], ["▁", -1], ["a", -30], ["ab", -1], ["bb", -30], ["abc", -30], ["ca", -1]]
    tokenizer = from_json(shapes["t5"] | {"model": {"type": "Unigram", "unk_id": 0, "vocab": vocabulary}})
    documents = list(map("".join, product("abｃ", repeat=5)))
    found, fast = figures(tokenizer, engines.build(tokenizer), documents)
    assert (found, fast) == (figures(tokenizer, None, documents)[0], 1)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(["", "##"]), pieces).map("".join), max_size=25), words)
def test_wordpiece_with_gaps_in_its_alphabet(shapes, tokens, documents):
    vocabulary = {token: i for i, token in enumerate(dict.fromkeys(["a", "##a", "[UNK]", *tokens]))}
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    spec = shapes["bert-uncased"] | {"model": model | {"max_input_chars_per_word": 100, "vocab": vocabulary}}
    assert_agrees(from_json(spec), [*documents, "", "a" * 100, "a" * 101])


def plain():
    return byte_level([(b"a", b"b"), (b" ", b"ab")])


def without_a_byte():
    spec = plain()
    spec["model"]["vocab"] = {t.replace("z", "zz"): i for t, i in spec["model"]["vocab"].items()}
    return spec


@pytest.mark.parametrize(
    "spec",
    [
        plain() | {"normalizer": {"type": "Lowercase"}},
        plain() | {"decoder": None},
        plain() | {"pre_tokenizer": plain()["pre_tokenizer"] | {"add_prefix_space": True}},
        plain() | {"pre_tokenizer": patterns.as_steps((patterns.LLAMA3.replace("{1,3}", "{1,2}"),))},
        plain() | {"added_tokens": [ADDED | {"id": 252, "content": "ü"}]},
        byte_level([(b"a", b"b")], unk_token="ab"),
        byte_level([], end_of_word_suffix="</w>"),
        without_a_byte(),
    ],
    ids=[
        "normalizer",
        "decoder",
        "prefix space",
        "pattern",
        "added byte",
        "unknown",
        "suffix",
        "missing byte",
    ],
)
def test_a_near_miss_gets_no_engine(spec):
    assert engines.build(from_json(plain())).name == "gigatoken"
    assert engines.build(from_json(spec)) is None


def test_a_rank_file_whose_pattern_skips_text_gets_no_engine():
    assert engines.build(rank_file([b"ab"], r"\w+")) is None


def test_an_added_token_is_looked_for_as_it_is_normalized():
    added = [ADDED | {"id": 258, "content": "ﬁn", "normalized": True}]
    tokenizer = from_json(plain() | {"normalizer": {"type": "NFKC"}, "added_tokens": added})
    assert tokenizer.encode("fin") == [258]
    assert_agrees(tokenizer, ["fin", "ﬁn", "ab"])


@pytest.mark.parametrize(
    ("options", "is_fast"),
    [
        ({}, True),
        ({"model_type": "unigram"}, True),
        ({"add_dummy_prefix": False, "user_defined_symbols": ["the", "\n"], "control_symbols": ["#"]}, True),
        ({"byte_fallback": False}, False),
        ({"remove_extra_whitespaces": True}, False),
        ({"normalization_rule_name": "nmt_nfkc"}, False),
        ({"treat_whitespace_as_suffix": True}, False),
    ],
    ids=str,
)
def test_a_freshly_trained_sentencepiece_model(prose, options, is_fast):
    lossless = {
        "byte_fallback": True,
        "normalization_rule_name": "identity",
        "remove_extra_whitespaces": False,
    }
    size = {"model_type": "bpe", "vocab_size": 330, "hard_vocab_limit": False, "minloglevel": 2}
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(prose(300)), model_writer=model, **(lossless | size | options)
    )
    tokenizer = formats.build(Blueprint("sentencepiece", "own.model", model.getvalue()))
    documents = [lead + atom + tail for atom in ATOMS for lead in ("", " ", "the") for tail in ("", " ")]
    found, fast = figures(tokenizer, engines.build(tokenizer), documents)
    assert found == figures(tokenizer, None, documents)[0]
    assert bool(fast) == is_fast
