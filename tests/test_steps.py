"""The replay reaches the library's ids by its own steps."""

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import explain, formats
from core.errors import TokenloupeError
from core.explain import Method, algorithms
from core.formats import Blueprint

BITS = [
    *("the", " cold", " river", "Unbelievably", " ", "  ", "\n", "\t", "\r\n", "123456", "don't", "DON'T"),
    *("茶", "今天早上", "für", "e\u0301", "ﬁ", "👩‍🔬", "\x04", "\0", "𓀀", "ים", "▁", "aaaaaaa", "......"),
    *("<s>", "</s>", "<unk>", "<|endoftext|>", "[UNK]"),
]
TEXTS = st.lists(st.sampled_from(BITS) | st.characters(max_codepoint=0x58F), max_size=6).map("".join)


def from_json(**spec):
    return formats.build(Blueprint("tokenizer.json", "tokenizer.json", json.dumps(spec).encode()))


@pytest.mark.parametrize(
    "name",
    [
        *("gpt2", "gpt-neox", "smollm2", "crystal-coder", "llama3", "mistral-tekken", "mistral-v3"),
        *("t5", "chatglm", "bert-uncased", "byt5", "ascii-chars"),
    ],
)
@given(text=TEXTS)
def test_steps_end_in_the_real_ids(real, name, text):
    tokenizer = real(name)
    steps = explain.steps(tokenizer, text)
    assert list(steps.replayed) == tokenizer.encode(text) and steps.matches
    for word in (word for word in steps.words if word.method is Method.MERGES):
        parts = word.start
        for merge, after in word.states():
            assert parts[merge.at : merge.at + 2] == (merge.left, merge.right)
            assert merge.left.data + merge.right.data == merge.result.data
            parts = after
        assert parts == word.tokens or explain.NO_ID in [part.id for part in parts]


FLAGS = st.fixed_dictionaries(dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), st.booleans()))
OPTIONS = st.fixed_dictionaries(dict.fromkeys(("ignore_merges", "byte_fallback", "fuse_unk"), st.booleans()))


@given(
    st.lists(st.text("abcXq é", max_size=10), min_size=5, max_size=5),
    OPTIONS,
    FLAGS,
    st.sampled_from(["first", "always", "never"]),
)
def test_every_option_of_a_bpe_file(texts, options, flags, scheme):
    pieces = ["<unk>", "<0xC3>", "<0xA9>", "▁", "a", "b", "c", "ab", "bc", "abc", "▁a", "aa", "cc"]
    merges = [["b", "c"], ["a", "b"], ["ab", "c"], ["▁", "a"], ["a", "a"]]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    tokenizer = from_json(
        model={"type": "BPE", "vocab": vocabulary, "merges": merges, "unk_token": "<unk>", **options},
        normalizer={"type": "Lowercase"},
        pre_tokenizer={"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme},
        added_tokens=[{"id": len(pieces), "content": "X", "special": False, **flags}],
    )
    for text in [*texts, "abc", "cc", "a X b", "aXb x"]:
        assert list(explain.steps(tokenizer, text).replayed) == tokenizer.encode(text)


@pytest.mark.parametrize("kind", ["bpe", "unigram", "char", "word"])
def test_every_kind_of_sentencepiece_model(kind):
    import sentencepiece

    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["the cold river runs", "the old rain is colder"] * 20),
        model_writer=model,
        model_type=kind,
        vocab_size=40,
        hard_vocab_limit=False,
        user_defined_symbols=["iv"],
        minloglevel=2,
    )
    tokenizer = formats.build(Blueprint("sentencepiece", "m.model", model.getvalue()))
    for text in ("the colder river", " rain  zz 茶茶 old", ""):
        assert list(explain.steps(tokenizer, text).replayed) == tokenizer.encode(text)


def test_a_replay_that_goes_wrong_says_so(real, monkeypatch):
    monkeypatch.setattr(algorithms, "merge", lambda start, join: ((), tuple(start)))
    steps = explain.steps(real("gpt2"), " the")
    assert not steps.matches and steps.ids == (262,) and len(steps.replayed) == 4


def test_unigram_shows_the_runners_up(real):
    (word,) = explain.steps(real("t5"), "Unbelievably").words
    scores = [cut.score for cut in word.cuts]
    assert len(scores) == 4 and scores == sorted(scores, reverse=True)
    assert scores[0] == pytest.approx(sum(token.score for token in word.tokens))


def test_merged_from_agrees_with_gpt2s_own_list_in_both_formats(real):
    model = json.loads(real("gpt2").blueprint.data)["model"]
    for rank in range(0, 50_000, 97):
        left, right = (model["vocab"][piece] for piece in model["merges"][rank].split(" "))
        assert explain.merged_from(real("gpt2"), 256 + rank) == (left, right, rank)
        assert explain.merged_from(real("p50k"), 256 + rank) == (left, right, 256 + rank)


def test_merged_from_sentencepiece_has_no_rank(real):
    tokenizer = real("mistral-v1")
    left, right, rank = explain.merged_from(tokenizer, tokenizer.encode("the")[0])
    assert (tokenizer.token_bytes(left) + tokenizer.token_bytes(right), rank) == (b" the", None)


@pytest.mark.parametrize(("name", "token_id"), [("gpt2", 64), ("gpt2", 50256), ("t5", 900), ("byt5", 70)])
def test_a_token_that_no_merge_makes(real, name, token_id):
    assert explain.merged_from(real(name), token_id) is None


def test_a_long_text_is_refused(real):
    with pytest.raises(TokenloupeError, match="200 characters at most"):
        explain.steps(real("byt5"), "a" * 201)
