"""Under any filter, a headline agrees with the unfiltered table or names the filter."""

import html
import re
from functools import cache

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from core import catalog, store
from tests.analysis.test_views import answer, run
from ui.home.findings import findings

VIEWS = {
    "leaderboard": {},
    "mix": {"view": "mix"},
    "budget": {"view": "budget"},
    "heatmap": {"view": "heatmap", "set": "web"},
    "against": {"view": "heatmap", "set": "web", "against": "baseline", "base": "gemma3"},
    "size": {"view": "size"},
    "language": {"view": "languages", "by": "language"},
    "gini": {"view": "languages", "by": "gini", "script": "Cyrl"},
}
NAMED = {
    "q": "",  # The picker shows them.
    "maker": "Only tokenizers by {}",
    "vocab": "Only vocabularies of",
    "exact": "Tokenizers that rewrite text are hidden",
}
filters = st.fixed_dictionaries(
    {},
    optional={
        "q": st.sampled_from(["gpt-2", "mistral", "gpt-5", "llama", "qwen", "b", "t5"]),
        "maker": st.sampled_from(["OpenAI", "Meta", "Google"]),
        "vocab": st.sampled_from(["0..60000", "100000..160000"]),
        "exact": st.just("1"),
    },
)


def lines(app):
    return [html.unescape(line) for line in re.findall("<p>(.*?)</p>", answer(app))]


@cache
def unfiltered(view):
    return lines(run(**VIEWS[view]))[0]


@pytest.mark.parametrize("view", VIEWS)
@settings(max_examples=5)
@given(chosen=filters)
@example(chosen={"q": "gpt-2"})
@example(chosen={"maker": "OpenAI"})
def test_a_headline_is_the_unfiltered_one_or_names_its_filter(view, chosen):
    app = run(**VIEWS[view], **chosen)
    if app.info:
        assert "widen Filters" in app.info[0].value
        return
    headline, *details = lines(app)
    if headline != unfiltered(view):
        assert re.search("those shown|None of these|Every tokenizer shown", headline, re.IGNORECASE)
        assert all(NAMED[key].format(value) in " ".join(details) for key, value in chosen.items())


@pytest.mark.parametrize("view", ["leaderboard", "mix", "size", "budget"])
@settings(max_examples=5)
@given(corpus=st.sampled_from(["cc100/en", "cc100/th", "code/python"]), maker=st.sampled_from(["", "OpenAI"]))
def test_the_winner_is_the_one_that_the_stored_counts_give(view, corpus, maker):
    snapshot = store.read()
    rows = snapshot.compression.query("corpus == @corpus and fidelity != 'loses'")[["tokenizer", "tokens"]]
    rows = rows.merge(snapshot.tokenizers[["tokenizer", "name", "maker"]])
    rows = rows[[not catalog.tokenizers()[id_].baseline for id_ in rows["tokenizer"]]]
    rows = rows[rows["maker"] == maker] if maker else rows
    winners = rows.loc[rows["tokens"] == rows["tokens"].min(), "name"]
    headline = lines(run(**VIEWS[view], c=corpus, **({"maker": maker} if maker else {})))[0]
    assert any(name.partition(" (")[0] in headline for name in winners)


def test_each_finding_on_home_appears_behind_its_link():
    cards = findings(store.read())
    assert len(cards) == 4
    for card in cards:
        app = run(**card.evidence)
        assert not app.warning
        assert re.search(rf"(?<![\d.]){re.escape(card.figure.split()[0])}", " ".join(lines(app))), (
            card.headline
        )
