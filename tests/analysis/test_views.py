"""Every view with awkward data and awkward links, without a browser."""

import json
import re
from dataclasses import replace
from gettext import NullTranslations

import pytest
from streamlit.testing.v1 import AppTest

from core import measure, store
from core.analysis.mix import rank_mix
from core.text.messages import Language
from tests.conftest import ROOT
from tests.shown import data_of, tables_of
from ui.parts import cache, names
from ui.parts.ranking import report
from ui.shell import language

VIEWS = ["leaderboard", "mix", "heatmap", "languages", "size", "budget", "evidence"]
NAME = "my_*draft* <b> 1:2"


def run(**params):
    app = AppTest.from_file(ROOT / "pages" / "2_Compress_Rate.py", default_timeout=60)
    app.query_params.update(params)
    app.run()
    assert not app.exception, app.exception[0].stack_trace
    return app


def answer(app):
    return next(each.proto.body for each in app.get("html") if 'class="tl-answer"' in each.proto.body)


def table(app):
    return next(iter(tables_of(app).values()))


def chart(app):
    """The names and the figures of a chart of bars, from the top."""
    traces = json.loads(app.get("plotly_chart")[0].proto.spec)["data"]
    return [[re.sub("</?b>", "", text).strip() for text in trace["text"]] for trace in traces[2:]]


@pytest.fixture
def own(tmp_path):
    """Three documents, measured with a character list of the user's and one shipped tokenizer."""
    (tmp_path / "text.txt").write_text("abba\nbaba\nab\n", encoding="utf-8")
    (tmp_path / "letters.txt").write_text("[UNK]\na\nb\n", encoding="utf-8")
    measure(tmp_path / "text.txt", [tmp_path / "letters.txt", "byt5"], save=NAME)
    return store.read().tokenizers.query("mine")["tokenizer"].item()


@pytest.mark.parametrize("view", ["leaderboard", "mix", "size", "budget"])
def test_a_ragged_grid_leaves_out_what_was_not_measured(own, view):
    app = run(view=view, c=NAME)
    assert sorted(table(app)["name"]) == ["ByT5 (UTF-8 bytes)", f"{own} (yours)"]
    assert "my_*draft* &lt;b&gt; 1:2 (yours)" in answer(app)
    assert ("no interval" in answer(app)) == (view == "mix")
    both = run(view=view, c=[NAME, "cc100/en"], w=f"{NAME}:3")
    assert (len(table(both)), len(both.warning)) == (1, 0)


def test_the_heatmap_and_languages_take_a_ragged_grid(own):
    app = run(view="heatmap", set="chosen", c=[NAME, "cc100/en"])
    assert "all-rounder of the 1 measured on every corpus here" in answer(app) and "Not measured" in answer(
        app
    )
    assert table(app).set_index("name").at[f"{own} (yours)", "on:cc100/en"] == "–"
    assert "not measured" in run(view="languages", t=own).error[0].value
    assert "not measured" in run(view="evidence", t=own, on="cc100/en").error[0].value


def test_the_report_keeps_names_as_text(own):
    snapshot = store.read()
    html = report.html(snapshot, rank_mix(snapshot, {NAME: 1}))
    assert "my_*draft* &lt;b&gt; 1:2" in html
    assert NAME not in html
    assert "too few documents" in html


@pytest.mark.parametrize("view", ["leaderboard", "mix", "heatmap", "size", "budget"])
def test_a_view_of_losers_alone_names_no_winner(view):
    app = run(view=view, c="cc100/zh-Hans", set="chosen", m="t5")
    assert "None of" in answer(app)


@pytest.mark.parametrize("view", ["leaderboard", "mix", "heatmap", "size", "budget"])
def test_empty_states_say_what_to_do(view):
    assert "widen Filters" in run(view=view, m="gpt-5", maker="Meta").info[0].value
    assert "Pick one or more" in run(view=view, c="", set="chosen").info[0].value


@pytest.mark.parametrize("view", VIEWS)
def test_bad_link_values_are_named_and_the_view_still_answers(view):
    bad = dict.fromkeys(["c", "w", "t", "on", "base", "vocab", "hidden", "price", "set", "by"], "nan")
    app = run(view=view, **bad)
    assert "nan" in app.warning[0].value
    assert answer(app)


@pytest.mark.parametrize("view", VIEWS)
def test_the_note_shows_where_its_tokenizer_is_the_answer(view):
    app = run(view=view, m="claude-legacy", t="claude-legacy", against="baseline", base="claude-legacy")
    assert "Not valid for Claude 3" in answer(app)


def test_one_language_says_that_a_tokenizer_it_names_garbles():
    app = run(view="languages", by="language", lang="flores/deu_Latn", q="deepseek-coder")
    assert "garbles text" in answer(app)


def test_an_unranked_baseline_is_explained():
    assert "can&#x27;t be the baseline" in answer(run(view="mix", c="cc100/zh-Hans", base="t5"))


def test_fairness_counts_the_languages_that_a_tokenizer_loses():
    chosen = ["flores/eng_Latn", "flores/tha_Thai", "flores/kor_Hang"]
    app = run(view="languages", by="gini", langs=chosen, every="1")
    assert table(app).set_index("name").at["T5", "mark"] == "✕ loses 2 of 3"


def test_the_bos_eos_switch_names_the_counts_that_nothing_confirms():
    said = next(toggle.help for toggle in run().toggle if toggle.label == "Count BOS and EOS")
    assert "olmo2" in said
    assert "t5" not in said


TYPED = ["gpt-5", "Qwen3", "Gemma 3", "DeepSeek V3", "gpt-4o"]


@pytest.mark.parametrize(
    "view",
    [{"view": view} for view in ("leaderboard", "mix", "size", "budget", "heatmap")]
    + [{"view": "languages", "by": by} for by in ("language", "gini")],
)
def test_each_name_typed_gets_a_row_with_its_tokenizer_second(view):
    rows = table(run(**view, m=TYPED, c="cc100/hi")).set_index("name")
    assert rows["name_detail"].to_dict() == dict.fromkeys(TYPED, "") | {"gpt-5": "o200k", "gpt-4o": "o200k"}


@pytest.mark.parametrize("key", ["m", "q"])
def test_an_exact_name_wins_and_a_list_gives_each(key):
    app = run(c="cc100/hi", **{key: "gpt-5, Qwen3, Gemma 3, DeepSeek V3"})
    assert "Gemma 3 needs the fewest" in answer(app)
    assert chart(app) == [
        ["Gemma 3", "gpt-5 (o200k)", "DeepSeek V3", "Qwen3 ≈"],
        ["9.02", "7.63", "4.31", "2.77"],
    ]
    assert table(run(**{key: "T5"}))["name"].tolist() == ["T5"]


@pytest.mark.parametrize("every", ["0", "1"])
def test_the_leaderboard_skips_no_rank_names_all_twins_and_draws_its_unit(every):
    app = run(every=every)
    rows = table(app).query("place != '–'")
    places = rows["place"].astype(int).tolist()
    assert all(place in (at + 1, places[at - 1]) for at, place in enumerate(places))
    assert "cl100k (GPT-3.5, GPT-4) / Phi-4 / OLMo 2" in rows["name"].tolist()
    bars = json.loads(app.get("plotly_chart")[0].proto.spec)["data"][1]["x"][: len(rows)]
    assert bars == pytest.approx(rows["bytes_per_token"].astype(float).tolist(), abs=1e-3)
    assert bars[0] == max(bars) > 1.5 * min(bars)


def test_a_sort_moves_its_own_table_and_chart_and_keeps_the_unranked_last():
    link = {"c": "cc100/zh-Hans", "m": ["T5", "Qwen3", "gpt-4"], "order": "leaderboard:-tokens"}
    app = run(**link)
    assert table(app)["name"].tolist() == ["gpt-4", "Qwen3", "T5"]
    assert [name.split()[0] for name in chart(app)[0]] == ["gpt-4", "Qwen3", "T5"]
    assert table(run(**link | {"order": "tokens"}))["name"].tolist() == ["Qwen3", "gpt-4", "T5"]
    assert table(run(**link, view="budget"))["name"].tolist() == ["Qwen3", "gpt-4", "T5"]


def test_corpora_languages_and_models_are_found_by_their_chinese_names():
    app = run(c=["印地语", "简体中文"], m="通义千问3")
    assert (
        "通义千问3 (qwen3) needs the fewest tokens for Hindi (web) and Chinese (Simplified, web)"
        in answer(app)
    )
    assert "Dutch takes" in answer(run(view="languages", by="language", lang="荷兰语"))
    assert "across 12 languages" in answer(run(view="languages", by="gini", script="西里尔文"))


def test_the_picker_says_what_a_moving_name_was_taken_for():
    notes = [note for picker in data_of(run(m="mixtral"), "picker") for note in picker["notes"]]
    assert len(notes) == 1 and notes[0].startswith("mixtral is taken for mixtral-8x7b")


def test_a_result_is_kept_for_one_snapshot_and_one_language(monkeypatch):
    made = []

    @cache.keep
    def dutch(snapshot, settings):
        made.append(settings)
        return names.corpus_labels(snapshot)["cc100/nl"]

    shipped = store.read()
    assert [dutch(shipped, {"c": ["x"]}) for _ in range(2)] == ["Dutch (web)"] * 2
    assert len(made) == 1
    dutch(replace(shipped), {"c": ["x"]})  # As a visitor with data of their own has.
    assert len(made) == 2
    monkeypatch.setattr(language, "current", lambda: Language("zh", NullTranslations()))
    assert "荷兰语" in dutch(shipped, {"c": ["x"]})
