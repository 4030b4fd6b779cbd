"""Premiums and their paired intervals, on FLORES and on a user's parallel corpus."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from core import store
from core.analysis import languages, mix
from core.errors import TokenloupeError
from tests.analysis.snapshots import column, snapshot
from tests.analysis.test_ties import assert_close, noisy


def own(measurements, **kwargs):
    """A parallel corpus "p", whose reference is "p/en"."""
    data = snapshot({corpus: blocks for (_, corpus), blocks in measurements.items()}, measurements, **kwargs)
    ids = data.corpora["corpus"]
    data = replace(
        data, corpora=data.corpora.assign(parallel="p", language=ids.str[2:], is_reference=ids == "p/en")
    )
    return data, languages.parallel(data, "p")


def test_the_interval_of_a_premium_is_scipy_s_paired_one():
    _, dutch, english = noisy(4)
    theirs = stats.bootstrap(
        (dutch, english),
        lambda a, b, axis: a.sum(axis) / b.sum(axis),
        paired=True,
        method="percentile",
        rng=0,
    )
    data, group = own({("a", "p/en"): english, ("a", "p/nl"): dutch})
    rows = languages.premiums(data, group).set_index("language")[["premium", "premium_low", "premium_high"]]
    assert rows.loc["en"].tolist() == [1, 1, 1]
    assert rows.at["nl", "premium"] == dutch.sum() / english.sum()
    assert_close(rows.loc["nl"].iloc[1:], theirs.confidence_interval)
    one = languages.across_tokenizers(data, "p/nl", group.reference).iloc[0]
    assert one[rows.columns].tolist() == rows.loc["nl"].tolist()


def test_a_tokenizer_that_loses_or_lacks_a_language_has_no_gini():
    counts = {(id_, f"p/{code}"): tokens for id_ in "ab" for code, tokens in (("en", 100), ("nl", 300))}
    data, group = own(counts | {("c", "p/en"): 100}, fidelity={("b", "p/nl"): "loses"})
    assert column(languages.premiums(data, group), "gini") == {"a": 0.25, "b": None, "c": None}
    against_dutch = languages.premiums(data, languages.parallel(data, "p", "nl"), corpora=["p/en"])
    assert column(against_dutch, "premium") == {"a": 1 / 3, "b": None, "c": None}


def test_under_ten_lines_a_premium_has_no_interval():
    data, group = own({("a", "p/en"): np.full(9, 5), ("a", "p/nl"): np.full(9, 10)})
    table = languages.premiums(data, group)
    assert table["premium"].tolist() == [1, 2]
    assert table["premium_low"].isna().all()


def test_a_model_s_name_is_resolved_and_an_unknown_one_refused():
    shipped, weights = store.read(), {"cc100/nl": 1}
    assert languages.across_languages(shipped, "gpt_4").equals(languages.across_languages(shipped, "cl100k"))
    result = mix.rank_mix(shipped, weights, "gpt_4")
    assert column(mix.report(shipped, result, ["GPT-4"]), "change") == {"cl100k": 0}
    unmeasured = shipped.tokenizers.query("not measured")["tokenizer"].iloc[0]
    for name, why in (("cl100", "Did you mean cl100k"), (unmeasured, "not measured")):
        with pytest.raises(TokenloupeError, match=why):
            languages.across_languages(shipped, name)
        with pytest.raises(TokenloupeError, match=why):
            mix.report(shipped, result, [name])
    with pytest.raises(TokenloupeError, match="cl100k"):
        mix.rank_mix(shipped, weights, "cl100")
