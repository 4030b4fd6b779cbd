"""What extending and pruning promise, for any text and each kind of tokenizer."""

from collections import Counter
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.design import decision, extending, outputs, pruning, words
from core.design.alphabet import EVERY_SCRIPT
from core.design.converting import to_draft
from core.design.designs import DesignPlan, learn_extension
from core.design.splitting import WordSplitter
from core.errors import TokenloupeError
from core.formats import Kind
from core.progress import silent
from tests.design.material import SYLLABLES, designed, invented, small, words_of

BPE = ("byte-level", "ranks", "sentencepiece", "user-defined", "no dummy space", "byte-fallback")
TEXTS = st.lists(
    st.sampled_from([*SYLLABLES, " ", " ", "\n", "<s>", "<turn>", "1234567", "'s", "."]) | st.text(max_size=3)
).map("".join) | st.sampled_from(invented(50, seed=5))


@cache
def changed(kind, plan):
    return small(kind), *designed(small(kind), invented(600), plan)


def unreachable(tokenizer):
    ordinary = [token for token in tokenizer.tokens() if token.kind is Kind.ORDINARY]
    whole = [token for token in ordinary if token.data.decode(errors="ignore").encode() == token.data]
    cuts = tokenizer.encode_bare([token.data.decode() for token in whole])
    return {token.data for token, ids in zip(whole, cuts, strict=True) if ids != [token.id]}


@pytest.mark.parametrize("kind", BPE)
@given(text=TEXTS)
def test_an_extension_only_joins_the_bases_tokens(kind, text):
    base, design, new = changed(kind, DesignPlan("extend", 300))
    before, after = base.encode(text), new.encode(text)
    assert [old for token_id in after for old in design.token_map.get(token_id, [token_id])] == before
    assert len(after) <= len(before)
    assert new.decode(after) == base.decode(before)


@pytest.mark.parametrize("kind", BPE)
def test_old_ids_keep_their_meaning_and_new_ones_are_reachable(kind):
    base, design, new = changed(kind, DesignPlan("extend", 300))
    assert [new.token_bytes(token_id) for token_id in base.ids] == base.bytes_of(base.ids)
    assert new.special_tokens == base.special_tokens
    assert sorted(design.token_map) == list(range(max(base.ids) + 1, max(base.ids) + 301))
    assert unreachable(new) == unreachable(base)
    for token_id, old in design.token_map.items():
        assert new.token_bytes(token_id) == b"".join(base.bytes_of(old))
    unseen = invented(100, seed=9)
    assert sum(map(len, new.encode_batch(unseen))) < 0.5 * sum(map(len, base.encode_batch(unseen)))


@pytest.mark.parametrize("kind", ["sentencepiece", "user-defined", "no dummy space"])
@pytest.mark.parametrize(
    "plan", [DesignPlan("extend", 300), DesignPlan("extend", 300, True), DesignPlan("prune", 500)]
)
def test_the_two_files_of_a_sentencepiece_model_agree(kind, plan):
    _, design, model = changed(kind, plan)
    as_json = outputs.load_json(design.draft.tokenizer_json(), "json")

    @given(TEXTS)
    def check(text):
        assert as_json.encode(text) == model.encode(text)

    check()


def test_characters_that_fell_back_to_bytes_become_tokens():
    base, _, new = changed("sentencepiece", DesignPlan("extend", 300))
    assert [len(tokenizer.encode_bare(["茶"])[0]) for tokenizer in (base, new)] == [3, 1]


@pytest.mark.parametrize("kind", [*BPE, "unigram"])
@given(text=TEXTS)
def test_a_pruned_tokenizer_loses_nothing(kind, text):
    base, _, new = changed(kind, DesignPlan("prune", 500))
    assert new.decode(new.encode(text)) == base.decode(base.encode(text))


@pytest.mark.parametrize("kind", [*BPE, "unigram"])
def test_pruning_keeps_bytes_and_special_tokens_and_strands_nothing(kind):
    base, design, new = changed(kind, DesignPlan("prune", 500))
    assert list(new.ids) == list(range(500))
    assert new.special_tokens.keys() == base.special_tokens.keys()
    assert [new.bytes_of(side) for side in new.around] == [base.bytes_of(side) for side in base.around]
    assert sum(t.kind is Kind.BYTE for t in new.tokens()) == sum(t.kind is Kind.BYTE for t in base.tokens())
    assert unreachable(new) <= unreachable(base)
    for token in new.tokens():
        [old] = design.token_map.get(token.id, [token.id])
        assert base.token_bytes(old) == token.data


@pytest.mark.parametrize("kind", BPE)
def test_keeping_the_size_gives_freed_ids_to_new_tokens(kind):
    base, design, new = changed(kind, DesignPlan("extend", 300, keep_size=True))
    assert list(new.ids) == list(base.ids) and len(design.token_map) == 300
    for token in new.tokens():
        assert token.data == b"".join(base.bytes_of(design.token_map.get(token.id, [token.id])))
    assert unreachable(new) <= unreachable(base)

    @given(TEXTS)
    def check(text):
        assert new.decode(new.encode(text)) == base.decode(base.encode(text))

    check()


@pytest.mark.parametrize(
    ("name", "text", "size"),
    [("mistral-v1", "cc100/nl", 8000), ("gpt2", "cc100/en", 8000), ("t5", "cc100/de", 16000)],
)
def test_pruning_beats_cutting_the_vocabulary_short(name, text, size, real, corpus):
    base, documents = real(name), corpus(text)
    _, pruned = designed(base, documents[:5000], DesignPlan("prune", size))
    held_out = documents[-1000:]
    draft = to_draft(base)
    last = [
        token_id for piece, token_id in draft.vocab.items() if not pruning._stays(draft, piece, EVERY_SCRIPT)
    ]
    shorter = pruning.without(draft, sorted(last)[size - len(draft.vocab) :], renumber=True)
    short = outputs.load_json(shorter.tokenizer_json(), "short")
    assert sum(map(len, pruned.encode_batch(held_out))) < sum(map(len, short.encode_batch(held_out)))


@pytest.mark.parametrize("kind", ["byte-level", "sentencepiece"])
def test_no_token_rests_on_one_document_or_its_copies(kind):
    secret = "my key is " + "zqxjv " * 200 + "☃" * 50
    documents = invented(300)
    draft = to_draft(small(kind))

    def learned(added):
        tokens = learn_extension(draft, words_of(draft, documents + added), 100_000, silent)
        return {draft.data(token.piece) for token in tokens}

    assert not any(b"zq" in data or "☃".encode() in data for data in learned([secret] * 30))
    assert {b" zqxjv", "☃".encode()} <= learned([secret, "another zqxjv☃"])


def test_a_text_that_is_too_small_says_how_many_tokens_it_supports():
    base, documents = small("byte-level"), invented(20)
    with pytest.raises(TokenloupeError, match=r"supports only \d+ new tokens, not 5,000") as raised:
        designed(base, documents, DesignPlan("extend", 5000))
    supported = int(str(raised.value).split()[4])
    design, _ = designed(base, documents, DesignPlan("extend", supported))
    assert "too small" in design.notes[0]
    with pytest.raises(TokenloupeError):
        designed(base, documents, DesignPlan("extend", supported + 1))


@settings(max_examples=40)
@given(st.lists(st.text("abz", min_size=1, max_size=9), min_size=1, max_size=12, unique=True), st.randoms())
def test_each_merge_is_the_commonest_pair_of_a_plain_recount(vocabulary, random):
    import pyarrow as pa

    draft, counts = byte_draft(), np.array([random.randint(1, 9) for _ in vocabulary])
    everywhere = np.full(len(vocabulary), words.MANY)
    table = words.Words(pa.array(vocabulary, pa.large_string()), counts, counts * 1.0, everywhere, everywhere)
    cuts = [list(word) for word in vocabulary]

    def joined(cut, pair):
        return " ".join(f"<{part}>" for part in cut).replace(
            "<{}> <{}>".format(*pair), "<{}{}>".format(*pair)
        )

    for token in extending.learn_tokens(draft, table, 1000, extending.TokenRules(draft), silent):
        saved = Counter()
        for cut, count in zip(cuts, counts, strict=True):
            for pair in set(pairwise(cut)):
                saved[pair] += count * (len(cut) - len(joined(cut, pair).split()))
        assert token.uses == saved[token.merge] == max(saved.values())
        cuts = [[part[1:-1] for part in joined(cut, token.merge).split()] for cut in cuts]
    assert all(len(cut) == 1 for cut in cuts)


@cache
def byte_draft():
    from core import load

    return to_draft(load("byt5"))


@pytest.mark.parametrize("kind", ["byte-level", "ranks", "no dummy space"])
@given(documents=st.lists(TEXTS, min_size=1, max_size=5))
def test_splitting_runs_gives_the_tokens_of_whole_documents(kind, documents):
    from core.readers import to_array

    base, draft = small(kind), drafted(kind)
    counted = words.count_words(WordSplitter.of(draft), to_array(documents), 0)
    found = Counter()
    for ids, count in zip(draft.cut(counted.text.to_pylist()), counted.count, strict=True):
        found.update(ids * int(count))
    encoded = (token_id for ids in base.encode_batch(documents) for token_id in ids)
    assert found == Counter(token_id for token_id in encoded if base.token(token_id).kind is not Kind.ADDED)


@cache
def drafted(kind):
    return to_draft(small(kind))


@pytest.mark.parametrize("kind", ["ranks", "sentencepiece"])
def test_the_curve_is_what_each_smaller_extension_gives(kind):
    draft, unseen, sizes = drafted(kind), invented(150, seed=3), [0, 1, 37, 200, 400]
    tokens = learn_extension(draft, words_of(draft, invented(600)), 400, silent)
    built = [
        outputs.load_json(extending.add_tokens(draft, tokens[:size]).tokenizer_json(), "") for size in sizes
    ]
    curve = decision.tokens_by_size(built[-1], tokens, unseen, sizes).sum(axis=1)
    assert curve.tolist() == [sum(map(len, tokenizer.encode_batch(unseen))) for tokenizer in built]


@pytest.mark.parametrize(
    ("tokens", "fresh", "loses", "expected"),
    [
        ({0: 1000, 1000: 800, 2000: 780, 8000: 770}, 760, False, ("extend", 2000)),
        ({0: 1000, 1000: 985, 2000: 984}, 990, False, ("keep", 1000)),
        ({0: 1000, 1000: 999}, None, False, ("keep", 0)),
        ({0: 1000, 1000: 800}, 700, False, ("start again", 1000)),
        ({0: 100}, 700, True, ("start again", 0)),
    ],
)
def test_the_advice(tokens, fresh, loses, expected):
    assert decision.recommend(tokens, fresh, base_loses=loses) == expected


def test_the_advice_prefers_a_number_that_the_text_is_large_enough_for():
    tokens = {0: 1000, 100: 990, 1000: 900, 2000: 850}
    assert decision.recommend(tokens, None, base_loses=False, too_many=[2000]) == ("extend", 1000)
    assert decision.recommend(tokens, None, base_loses=False, too_many=[1000, 2000]) == ("extend", 2000)


@pytest.mark.parametrize("kind", [*BPE, "unigram"])
def test_words_cut_in_rows_are_cut_as_each_is_alone(kind, monkeypatch):
    monkeypatch.setattr(extending, "WORDS_AT_ONCE", 450)
    draft = to_draft(small(kind))
    counted = words_of(draft, invented(600))
    alone = [draft.cutter.encode(word, add_special_tokens=False).ids for word in counted.text.to_pylist()]
    ids, word = extending.cut_words(draft, counted, silent)
    assert len(alone) > extending.WORDS_AT_ONCE
    assert list(zip(word, ids, strict=True)) == [
        (index, token_id) for index, cut in enumerate(alone) for token_id in (*cut, extending.GAP)
    ]
