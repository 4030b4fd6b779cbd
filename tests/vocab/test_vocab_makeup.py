"""Make-up, numbers, character cost and families."""

import numpy as np
import pandas as pd
import pytest
import tokenizers
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from core import load
from core.errors import TokenloupeError
from core.vocab import charsets, families, makeup, probing
from core.vocab.probing import LOST, UNKNOWN
from core.vocab.stats import shared_tokens


@pytest.mark.parametrize("name", ["gpt2", "bert-cased", "mistral-v1", "byt5"])
def test_every_token_is_counted_once(real, table, name):
    for part in (makeup.by_script, makeup.by_kind, makeup.along_ids):
        assert part(table(name)).tokens.sum() == real(name).vocab_size
    assert makeup.along_ids(table(name)).groupby("first_id").share.sum().to_numpy() == pytest.approx(1)


def test_kinds_and_lengths_agree_with_python(real, table):
    data = [token.data for token in real("gpt2").tokens()][:-1]
    kinds = makeup.by_kind(table("gpt2")).set_index("kind").tokens
    assert kinds["Digits"] == sum(len(token) > 1 and token.removeprefix(b" ").isdigit() for token in data)
    assert (kinds["Single bytes"], kinds["Partial characters"], kinds["Special"]) == (256, 216, 1)
    longest = max(len(token.decode(errors="ignore")) for token in data)
    assert makeup.lengths(table("gpt2")).length.max() == longest
    assert len(data[makeup.longest(table("gpt2"))[0]].decode()) == longest


def test_an_extension_shows_along_the_ids(table):
    han = makeup.along_ids(table("chinese-llama2")).query("script == 'Han'")
    assert han[han.first_id >= 32000].share.min() > 0.95
    assert han[han.last_id < 29000].empty


@pytest.mark.parametrize(
    ("characters", "form"),
    [
        ("这", "Simplified"),
        ("這", "Traditional"),
        ("山", "Shared"),
        ("山东", "Simplified"),
        ("这個", "Mixed"),
        ("山\U00030001", "Unlisted"),
    ],
)
def test_han_forms(characters, form):
    assert makeup.han_form(characters) == form


def test_han_is_split_into_characters_and_words(table):
    bert, extended = (
        makeup.han(table(name)).set_index("form") for name in ("bert-chinese", "chinese-llama2")
    )
    assert bert.words.sum() == 0 < bert.characters["Traditional"]
    assert extended.words["Simplified"] > 10 * extended.words["Traditional"] > 0


@pytest.mark.parametrize(
    ("name", "one_token", "grouping", "example"),
    [
        ("llama3", 1000, "in 3s from the left", ["123", "456", "789", "0"]),
        ("mistral-v1", 10, "singly", list("1234567890")),  # Its dummy space is not counted.
        ("byt5", 10, "singly", list("1234567890")),
    ],
)
def test_how_numbers_are_cut(real, name, one_token, grouping, example):
    numbers = probing.numbers(real(name))
    assert np.flatnonzero(numbers.bare == 1).tolist() == list(range(one_token))
    assert (numbers.grouping, numbers.example) == (grouping, example)


def test_gpt2_cuts_numbers_by_no_rule(real):
    numbers, library = probing.numbers(real("gpt2")), real("gpt2").backend
    assert numbers.grouping == "by no fixed rule"
    assert numbers.spaced.tolist() == [len(library.encode(f" {n}").ids) for n in range(10_000)]


def test_digits_grouped_from_the_right_and_digits_lost(real, tmp_path):
    pattern = r"\d{1,3}(?=(?:\d{3})*(?!\d))|\D"
    (tmp_path / "ranks").write_bytes(real("llama3").blueprint.data[:2_000_000].rpartition(b"\n")[0])
    assert probing.numbers(load(tmp_path / "ranks", pattern=pattern)).grouping == "in 3s from the right"
    (tmp_path / "letters.txt").write_text("a\nb\n1\n", encoding="utf-8")
    numbers = probing.numbers(load(tmp_path / "letters.txt"))
    assert (numbers.grouping, numbers.bare[11], numbers.bare[12]) == (probing.LOSES_DIGITS, 2, UNKNOWN)


@pytest.mark.parametrize(
    ("set_id", "size"),
    # The standards' own counts. Big5's 13,053 include two characters that it encodes twice.
    [
        ("gb2312", 6763),
        ("gb2312-1", 3755),
        ("big5", 13053),
        ("big5-1", 5401),
        ("jis0208", 6355),
        ("ksx1001", 2350),
        ("ascii", 94),
    ],
)
def test_standard_sets_have_their_published_sizes(set_id, size):
    assert len(set(charsets.characters(set_id))) == len(charsets.characters(set_id)) == size


def test_costs_are_the_librarys_counts(real):
    characters = list(charsets.characters("gb2312-1"))
    library = tokenizers.Tokenizer.from_str(real("gpt2").blueprint.data.decode())
    assert probing.costs(real("gpt2"), characters).tolist() == [
        len(library.encode(c).ids) for c in characters
    ]


def test_unknown_and_lost_characters_have_no_cost(real):
    assert probing.costs(real("t5"), ["a", "茶"]).tolist() == [1, UNKNOWN]
    assert probing.costs(real("bert-uncased"), ["A", "é", "\u200b"]).tolist() == [1, LOST, LOST]
    assert probing.costs(real("smollm2"), ["\x04"]).tolist() == [LOST]
    assert probing.costs(real("mistral-v1"), ["山", "🫖"]).tolist() == [1, 4]


def test_no_tokenizer_wins_by_not_knowing_characters():
    costs = {
        "forgets": np.array([1, 1, UNKNOWN, LOST]),
        "bytes": np.array([3, 3, 3, 4]),
        "none": np.full(4, UNKNOWN),
    }
    table = charsets.summary(costs)
    assert table.tokenizer.tolist() == ["bytes", "forgets", "none"]
    assert table["rank"].tolist() == [1, pd.NA, pd.NA]
    assert table.iloc[0][["mean", "3 tokens", "4 or more"]].tolist() == [3.25, 3, 1]
    assert charsets.itemise("abcd", costs).forgets.tolist() == [1, 1, "unknown", "lost"]


def test_pasted_characters():
    assert charsets.distinct("a b\nb\ud83c") == "ab\ufffd"
    for text in (" \n", "".join(map(chr, range(0x4E00, 0x4E00 + charsets.MAX_PASTED + 1)))):
        with pytest.raises(TokenloupeError, match="Paste"):
            charsets.distinct(text)


@pytest.mark.parametrize("seed", range(5))
def test_families_are_scipys_average_linkage(seed):
    points = np.random.default_rng(seed).random((30, 2))
    distance = np.minimum(2 * np.linalg.norm(points[:, None] - points, axis=2), 1)
    clusters = families.cluster(pd.DataFrame(1 - distance))
    labels = hierarchy.fcluster(
        hierarchy.average(squareform(distance)), 1 - families.FAMILY_ABOVE, "distance"
    )
    expected = [set(np.flatnonzero(labels == label)) for label in set(labels) if (labels == label).sum() > 1]
    assert set(map(frozenset, clusters.families)) == set(map(frozenset, expected))
    assert sorted(clusters.order) == list(range(30))
    for family in clusters.families:
        assert clusters.order[clusters.order.index(family[0]) :][: len(family)] == family


def test_real_relatives_sit_together(table):
    tables = {name: table(name) for name in ("gpt2", "mistral-v1", "bert-cased", "roberta", "mistral-v3")}
    rows = [(a, b, n) for a in tables for b, n in shared_tokens(tables[a], tables).items()]
    shared = families.shared_matrix(pd.DataFrame(rows, columns=["a", "b", "shared"]), [*tables, "unmeasured"])
    found = families.cluster(families.similarity(shared, "jaccard")).families
    assert sorted(map(sorted, found)) == [["gpt2", "roberta"], ["mistral-v1", "mistral-v3"]]
    assert families.similarity(shared, "smaller").loc["gpt2", "roberta"] == 1


def test_a_pairs_lists_agree_with_sets_and_with_the_stored_count(real, table):
    own, other = (
        {t.key: t.id for t in real(name).tokens() if t.kind == "ordinary"} for name in ("gpt2", "bert-cased")
    )
    both, only = (
        families.one_side(table("gpt2"), table("bert-cased"), shared=side) for side in (True, False)
    )
    assert set(both) == {own[key] for key in own.keys() & other}
    assert set(only) == {own[key] for key in own.keys() - other}
    assert shared_tokens(table("gpt2"), {"b": table("bert-cased")}) == {"b": len(both)}
