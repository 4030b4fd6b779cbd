"""Each definition against a case small enough to work on paper."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.analysis import budget, heatmap, languages, mix, ranking, sizing
from core.errors import TokenloupeError
from core.measuring.results import renyi_efficiency
from tests.analysis.snapshots import column, snapshot
from ui.home.findings import findings
from ui.parts.phrases import in_words
from ui.parts.ranking import wording

# Tokens per byte on x and y: a 0.2 and 0.5, b 0.3 and 0.25. "cheat" drops y, and "part" lacks it.
TWO = snapshot(
    {"x": 1000, "y": 4000},
    {
        ("a", "x"): 200, ("a", "y"): 2000, ("b", "x"): 300, ("b", "y"): 1000,
        ("cheat", "x"): 100, ("cheat", "y"): 10, ("part", "x"): 200,
    },
    bos_eos={"a": 2},
    fidelity={("cheat", "y"): "loses", ("b", "x"): "rewrites"},
)  # fmt: skip


def test_the_leaderboard_divides_totals_and_does_not_rank_a_loser():
    table = ranking.leaderboard(TWO, ["x", "y"])
    assert list(column(table, "rank").items()) == [("b", 1), ("a", 2), ("cheat", None)]
    assert column(table, "bytes_per_token")["b"] == 5000 / 1300
    assert column(table, "fidelity") == {"a": "exact", "b": "rewrites", "cheat": "loses"}
    assert ranking.not_measured(TWO, ["x", "y"]) == ["part"]


def test_equal_counts_share_a_rank_until_bos_and_eos_count():
    assert column(ranking.leaderboard(TWO, ["x"]), "rank") == {"cheat": 1, "a": 2, "part": 2, "b": 4}
    counted = ranking.leaderboard(TWO, ["x"], bos_eos=True)
    assert (column(counted, "tokens")["a"], column(counted, "rank")["a"]) == (220, 3)


def test_hiding_rewrites_ranks_the_rest_without_them():
    assert column(ranking.leaderboard(TWO, ["x", "y"], hide_rewrites=True), "rank") == {"a": 1, "cheat": None}
    result = mix.rank_mix(TWO, {"x": 1, "y": 1}, "b", hide_rewrites=True)
    assert column(result.table, "rank") == {"a": 1, "cheat": None}
    assert column(result.table, "change")["a"] == pytest.approx(0.35 / 0.275 - 1)


def test_no_tokens_is_a_null_ratio_and_no_rank():
    table = ranking.leaderboard(snapshot({"x": 10}, {("a", "x"): 0, ("b", "x"): 10}), ["x"])
    assert column(table, "rank") == {"b": 1, "a": None}
    assert column(table, "bytes_per_token") == {"b": 1, "a": None}


def test_a_mix_weighs_shares_of_bytes_whatever_the_corpora_s_sizes():
    result = mix.rank_mix(TWO, {"x": 3, "y": 1}, "b")
    assert column(result.table, "cost")["a"] == pytest.approx(0.75 * 0.2 + 0.25 * 0.5)
    assert column(result.table, "cost")["b"] == pytest.approx(0.75 * 0.3 + 0.25 * 0.25)
    assert column(result.table, "rank") == {"a": 1, "b": 2, "cheat": None}
    assert column(result.table, "loses")["cheat"] == ["y"]
    assert column(result.table, "change")["cheat"] is None
    assert f"{wording.verdict(TWO, result)} {wording.runners_up(result)}" == (
        "a needs the fewest tokens for this mix: 4.3% fewer than b. Next is b, with 4.5% more."
    )


def test_bos_and_eos_move_a_mix_s_interval_with_its_cost():
    row = mix.rank_mix(TWO, {"x": 1}, "part", bos_eos=True).table.set_index("tokenizer").loc["a"]
    assert row[["change", "change_low", "change_high"]].tolist() == pytest.approx([0.1] * 3)


def test_a_corpus_with_no_weight_costs_no_one_their_rank():
    assert column(mix.rank_mix(TWO, {"x": 1, "y": 0}).table, "rank")["cheat"] == 1


@pytest.mark.parametrize(("baseline", "why"), [("cheat", "loses text of y"), ("part", "is not measured")])
def test_an_unranked_baseline_gives_no_percentages(baseline, why):
    result = mix.rank_mix(TWO, {"x": 1, "y": 1}, baseline)
    assert result.table["change"].isna().all()
    assert why in wording.caveats(TWO, result)[0]


@pytest.mark.parametrize("weights", [{}, {"x": 0}, {"x": -1, "y": 2}, {"x": np.nan}, {"absent": 1}])
def test_bad_weights_are_refused(weights):
    with pytest.raises(TokenloupeError):
        mix.rank_mix(TWO, weights)


def test_a_mix_that_everyone_loses_says_so():
    lossy = snapshot({"x": 100}, {("a", "x"): 10}, fidelity={("a", "x"): "loses"})
    assert wording.verdict(lossy, mix.rank_mix(lossy, {"x": 1})).startswith("None of these")


def test_a_loser_sets_no_best_and_has_no_colour():
    cells = heatmap.relative(TWO, ["x", "y"])
    assert cells.ratio["y"].dropna().to_dict() == {"b": 1, "a": 2}
    assert cells.ratio.index.tolist() == ["b", "a", "cheat", "part"]
    assert cells.mean.dropna().to_dict() == pytest.approx({"b": 3**0.5, "a": 2})
    assert cells.wins.to_dict() == {"b": 1, "a": 0, "cheat": 1, "part": 0}
    assert heatmap.relative(TWO, ["x", "y"], "a").ratio.loc["b"].tolist() == [1.5, 0.5]
    assert heatmap.relative(TWO, ["x", "y"], "cheat").ratio["y"].isna().all()


@pytest.mark.parametrize(
    ("totals", "expected"), [([5, 5, 5], 0), ([1, 3], 0.25), ([3, 1, 2], 2 / 9), ([0, 0, 0, 8], 0.75)]
)
def test_gini(totals, expected):
    assert languages.gini(np.array(totals)) == pytest.approx(expected)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 10**6), min_size=1, max_size=30))
def test_gini_is_its_definition(totals):
    differences = [abs(a - b) for a in totals for b in totals]
    assert languages.gini(np.array(totals)) == pytest.approx(np.mean(differences) / (2 * np.mean(totals)))


def test_renyi_efficiency():
    # Shares of 1/2, 1/4 and 1/4: Σp^2.5 is 0.176777 + 2 × 0.03125, whose log over -1.5 is 0.953423.
    assert renyi_efficiency(np.array([2, 0, 1, 1])) == pytest.approx(0.953423 / 1.098612, abs=1e-5)
    assert renyi_efficiency(np.array([7, 7, 0, 7])) == pytest.approx(1)


def test_a_premium_is_null_where_either_side_loses():
    english, dutch = languages.ENGLISH, "flores/nld_Latn"
    counts = {(id_, corpus): tokens for id_ in "abc" for corpus, tokens in ((english, 100), (dutch, 300))}
    data = snapshot(
        {english: 500, dutch: 600}, counts, fidelity={("b", dutch): "loses", ("c", english): "loses"}
    )
    assert column(languages.across_tokenizers(data, dutch), "premium") == {"a": 3, "b": None, "c": None}
    premiums = [languages.across_languages(data, id_)["premium"].dropna().tolist() for id_ in "abc"]
    assert premiums == [[3, 1], [1], []]
    table = languages.fairness(data, [english, dutch])
    assert column(table, "gini") == {"a": 0.25, "b": None, "c": None}
    assert column(table, "languages_lost") == {"a": 0, "b": 1, "c": 1}


def test_the_pareto_front():
    points = {(1, 9): True, (2, 5): True, (2, 6): False, (3, 5): False, (4, 1): True, (5, 2): False}
    sizes, costs = np.array([*points, (4, 1)]).T
    assert sizing.pareto_front(sizes, costs).tolist() == [*points.values(), True]


def test_a_loser_is_not_on_the_front_and_pushes_no_one_off():
    table = sizing.add_sizes(mix.rank_mix(TWO, {"y": 1}).table, 8, tied=False)
    assert column(table, "pareto") == {"b": True, "a": False, "cheat": False}
    assert column(table, "embedding_parameters")["b"] == 1000 * 8 * 2


def test_budget():
    ranks = mix.rank_mix(TWO, {"y": 1}).table
    table = budget.budget(ranks, 4, "MiB", 2.0, 1024).set_index("tokenizer")
    figures = ["tokens", "cost", "windows", "window_bytes", "window_chars"]
    assert table.loc["b", figures].tolist() == pytest.approx([2**20, 2.097152, 1024, 4096, 2048])
    assert table.loc["cheat", figures].isna().all()
    unpriced = budget.budget(ranks, 1000, "characters", None, 10)
    assert (column(unpriced, "tokens")["b"], column(unpriced, "cost")["b"]) == (500, None)


def test_filters():
    rows = pd.DataFrame(
        [("l2", "Llama 2", "Meta", ["vicuna_7b"], 32000), ("g", "GPT (.*)", "OpenAI", [], None)],
        columns=["tokenizer", "name", "maker", "models", "vocab_size"],
    ).astype({"vocab_size": "Int64"})
    assert ranking.filter_ids(rows, "META vicuna-7B") == {"l2"}
    assert ranking.filter_ids(rows, ".*") == ranking.filter_ids(rows, makers=["OpenAI"]) == {"g"}
    assert ranking.filter_ids(rows, sizes=(0, 32000)) == {"l2"}


def test_plain_words():
    assert [in_words(n) for n in (950.4, 1_234_567, 999_999_999)] == ["950", "1.23 million", "1 billion"]


def test_there_are_no_findings_without_the_public_corpora():
    assert findings(TWO) == []
