"""The page's script, run without a browser."""

import html
import json
import re
import socket

import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

from core import catalog, store
from core.catalog import tokenizer_files
from core.resolve import cache
from core.resolve.lookup import Resolver
from core.saved.workspace import Workspace
from core.vocab import families
from tests import small
from tests.conftest import ROOT
from tests.shown import data_of, tables_of
from ui.vocab.vocabularies import STARTERS

MINE = "my_*draft* <b>"
WARNING = "Not valid for Claude 3"


def visit(**link):
    app = AppTest.from_file(ROOT / "Home.py", default_timeout=300).switch_page("pages/3_Vocab_Explorer.py")
    app.query_params.update(link)
    assert not app.run().exception
    return app


def words(app):
    """What the page says outside its charts."""
    markup = "\n".join(element.proto.body for element in app.get("html"))
    cells = (frame.to_csv() for frame in tables_of(app).values())
    return "\n".join([html.unescape(markup), *(caption.value for caption in app.caption), *cells])


def table(app):
    return next(iter(tables_of(app).values()))


@pytest.fixture(scope="module")
def empty_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def offline(empty_cache, monkeypatch):
    def refuse(*arguments):
        raise AssertionError("The page went to the network.")

    monkeypatch.setenv("TOKENLOUPE_CACHE", str(empty_cache))
    monkeypatch.setattr(socket, "getaddrinfo", refuse)


@pytest.fixture
def saved(tmp_path):
    small.train(tmp_path / "tokenizer.json")
    located = tokenizer_files.TokenizerFiles(MINE, Resolver().locate(tmp_path / "tokenizer.json").blueprint)
    workspace = Workspace()
    workspace.save(workspace.prepare([(located, cache.build(located))]))


def test_the_first_view_loads_no_tokenizer(monkeypatch):
    monkeypatch.setattr(Resolver, "load", lambda *arguments, **options: pytest.fail("loaded one"))
    app = visit(every="1")
    named = [name for row in table(app).name for name in row.split(" / ")]
    assert len(named) == len(store.read().vocab_stats) > len(table(visit()))
    assert WARNING in words(app)
    assert set(table(visit(name="openai", chart="scripts")).maker) == {"OpenAI"}


@pytest.mark.parametrize(
    ("view", "content"),
    [
        ("search", f"is one token in 2 of {len(STARTERS)} vocabularies"),
        ("token", "LATIN SMALL LETTER K"),
        ("makeup", "Llama 3 has 128,256 tokens"),
        ("numbers", "in 3s from the left"),
        ("characters", "The set has 6,763 characters"),
        ("families", "Ids are those of Llama 3"),
        ("audit", "1,224 partial and 0 unreachable"),
    ],
)
def test_every_view_opens_on_content_with_no_network_and_no_cache(offline, view, content):
    app = visit(**link_to(view) if view == "numbers" else {"view": view})
    assert content in words(app)
    assert not app.error
    assert not app.warning
    assert app.get("download_button")


def test_a_search_covers_what_its_link_names_whatever_has_been_read(offline):
    link = {"view": "search", "q": "ferry", "mode": "ends"}
    before = table(visit(**link))
    everywhere = visit(everywhere="1", **link)
    assert "Mistral Tekken 240911 (Pixtral)" in table(everywhere).model.tolist()
    assert "Left out until they are fetched" in words(everywhere)
    assert any(button.label.startswith("Fetch these") for button in everywhere.button)
    assert table(visit(**link)).equals(before)
    assert visit(view="audit", check="unused", c="cc100/nl").button[0].label == "Fetch it"


def link_to(view):
    return {"view": "characters", "set": "numbers"} if view == "numbers" else {"view": view, "set": "ascii"}


@pytest.mark.parametrize("view", ["stats", "search", "audit", "makeup", "families", "characters", "numbers"])
def test_the_name_that_was_typed_reaches_every_view(real, view):
    real("cl100k")
    said = words(visit(**link_to(view), t="gpt-4")).replace("\\", "")
    assert re.search(r"gpt-4( \(|,)cl100k", said)


def test_families_names_all_twins():
    chart = json.loads(visit(view="families").get("plotly_chart")[0].proto.spec)
    names = " ".join(chart["layout"]["yaxis"]["ticktext"])
    assert all(name in names for name in ("cl100k", "Phi-4 ", "OLMo 2")) and "+" not in names


def test_the_chart_of_statistics_follows_its_table():
    app = visit(order="vocabulary-statistics:partial_utf8")
    chart = json.loads(app.get("plotly_chart")[0].proto.spec)
    assert chart["layout"]["yaxis"]["ticktext"] == table(app).name.tolist() != table(visit()).name.tolist()


def test_a_saved_tokenizer_is_in_every_view_and_marked(offline, saved):
    for view in (
        "stats",
        "search",
        "token",
        "makeup",
        "numbers",
        "characters",
        "families",
        "audit",
    ):
        app = visit(**link_to(view), t=MINE, q="ferry", c="pasted", text="the ferry", **{"with": MINE})
        assert not app.error
        said = words(app).replace("\\", "").replace(":small[]", "")
        assert f"{MINE} (yours)" in said or (
            view == "token" and data_of(app, "picker")[0]["chosen"][0][0] == MINE
        ), view


def test_a_saved_tokenizer_is_placed_among_vocabularies_that_are_read_later(tmp_path, monkeypatch, request):
    monkeypatch.setenv("TOKENLOUPE_CACHE", str(tmp_path / "cache"))
    request.getfixturevalue("saved")
    squares, similarity = [], families.similarity
    monkeypatch.setattr(families, "similarity", lambda *given: squares.append(given[0]) or similarity(*given))
    app = visit(view="families", t=MINE, b="byt5", every="1")
    assert "more vocabularies to place yours" in app.button[0].label
    app.run()
    # A byte-level BPE has each of the 256 bytes, and ByT5 has nothing else.
    assert squares[-1].loc[MINE, "byt5"] == squares[-1].loc["byt5", MINE] == 256
    assert pd.isna(squares[0].loc[MINE, "byt5"]) and pd.isna(squares[-1].loc[MINE, "gpt2"])


def test_a_visitor_to_a_shared_server_sees_no_one_elses_vocabulary(offline, saved, monkeypatch):
    link = {"view": "search", "q": " ferry", "in": MINE}
    assert "(yours)" in words(visit(**link))
    monkeypatch.setenv("TOKENLOUPE_SHARED", "1")
    for app in (visit(**link), visit(view="token", t=MINE), visit(view="stats")):
        assert "draft" not in re.sub(
            "No model or tokenizer is called “.*”", "", words(app)
        )  # Their own link.
    assert "No model or tokenizer is called" in visit(**link).warning[0].value


@pytest.mark.parametrize("view", ["search", "token", "makeup", "numbers", "characters", "families", "audit"])
def test_a_note_goes_wherever_its_tokenizer_does(real, view):
    real("claude-legacy")
    link = dict.fromkeys(["t", "in", "with", "b"], "claude-legacy")
    assert WARNING in words(visit(**link_to(view), c="pasted", text="tea", **link))


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ({"view": "token", "t": "byt5", "id": "999"}, "has no id 999"),
        ({"view": "search", "in": "byt5", "mode": "bytes", "q": "zz"}, "is not bytes"),
    ],
)
def test_a_choice_that_cannot_work_gets_a_message(link, message):
    app = visit(**link)
    assert message in words(app) and not app.error


@pytest.mark.parametrize(
    "link",
    [
        {"view": "token", "t": "ascii-chars", "id": "0"},  # An empty token.
        {"view": "token", "t": "byt5", "id": "3"},  # NUL.
        {"view": "token", "t": "gpt2", "id": "5525"},  # Part of a character.
        {"view": "token", "t": "gpt-neox", "id": "19979"},  # 512 spaces, and unreachable.
        {"view": "token", "t": "bert-cased", "id": "1158"},  # ##ing.
        {"view": "token", "t": "t5", "id": "8"},
        {"view": "audit", "t": "bert-cased", "check": "unreachable", "page": "99"},
        {"view": "audit", "t": "gpt-neox", "check": "bytes"},
        {"view": "makeup", "t": "byt5"},
        {"view": "search", "in": "gpt2", "q": "no such token", "page": "7"},
        {"view": "search", "in": ["gpt2", "t5"], "kind": "special", "length": "3..40"},
        {"view": "families", "t": "byt5", "b": "byt5", "side": "a", "measure": "smaller"},
        {"view": "stats", "chart": "khmer_median", "name": "gpt2", "col": ""},
    ],
    ids=lambda link: "-".join(map(str, link.values())),
)
def test_odd_tokens_and_empty_lists_draw(real, link):
    for name in ("gpt2", "gpt-neox", "bert-cased", "t5"):
        real(name)
    app = visit(**link)
    assert not app.error
    assert not app.warning
    assert "\ufffd" not in words(app).split('class="vx-token"')[-1][:200]


def headline(app):
    return re.search('class="tl-answer"[^>]*><p>(.*?)</p>', words(app))[1]


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        (
            {"in": "qwen2", "q": "１０"},
            "“１０” is in the vocabulary of Qwen.*, but “１０” encodes to 2 tokens.",
        ),
        (
            {"in": "gpt2", "q": " STRAWBERRY", "nocase": "1"},
            "Ignoring case, “␣STRAWBERRY” is one token in GPT-2.",
        ),
        ({"in": "gpt2", "q": " STRAWBERRY"}, "“␣STRAWBERRY” is not a token in GPT-2."),
        ({"in": "bert-cased", "q": "ization"}, "“ization” is in the vocabulary of .* encodes to 2 tokens."),
        ({"in": ["qwen2", "gpt2"], "q": "１０"}, "“１０” is one token in 0 of 2 vocabularies."),
    ],
)
def test_search_calls_a_text_one_token_only_where_it_encodes_so(real, link, expected):
    assert len(real("qwen2").encode("１０")) == len(real("bert-cased").encode("ization")) == 2
    real("gpt2")
    assert re.fullmatch(expected, headline(visit(view="search", mode="exact", **link)))


def test_the_statistics_name_their_filter_and_are_not_led_by_a_baseline():
    sizes = store.read().vocab_stats.set_index("tokenizer").vocab_size
    real_ones = sizes.drop([id_ for id_, entry in catalog.tokenizers().items() if entry.baseline])
    assert re.search(f"from {real_ones.max():,} in .* down to {real_ones.min():,} in", headline(visit()))
    filtered = visit(name="gpt-4o")
    assert headline(filtered).startswith("Of those shown") and "that match “gpt-4o”" in words(filtered)
    assert "Chinese" in data_of(visit(), "picker")[0]["options"]


def test_a_heading_sorts_the_whole_list(real):
    longest = max(len(token.data) for token in real("gpt-neox").tokens() if token.data.isspace())
    lengths = table(visit(view="audit", t="gpt-neox", check="runs", order="length")).length.astype(int)
    assert lengths.is_monotonic_increasing and lengths.max() < longest  # That one is on a later page.
    assert table(visit(view="search", order="-length", **{"in": "gpt-neox"})).length[0] == str(longest)


def test_the_audit_shows_a_garbling_token_with_an_example(real):
    real("deepseek-coder")
    said = words(app := visit(view="audit", t="deepseek-coder", check="garbled"))
    assert "It garbles text" in said
    assert "ü" in table(app).token.tolist()
    assert "garbles" not in words(visit(view="audit", t="byt5"))


def test_a_garbling_token_says_so_on_its_own_page(real):
    real("deepseek-coder")
    assert "garbles" in visit(view="token", t="deepseek-coder", id="32009").warning[0].value
