"""Compress Rate in Chromium, on the shipped store."""

import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect


def csv(app, within=None):
    return pd.read_csv(io.BytesIO(app.download("CSV", within)))


def cells(page, column):
    """The text of a column of the first grid, from the table that it keeps for screen readers."""
    return page.get_by_test_id("stDataFrame").first.locator(f'td[id^="glide-cell-{column}-"]')


def test_filter_sort_and_download_the_leaderboard(app, tmp_path):
    page = app.open("/Compress_Rate")
    expect(page.locator(".tl-answer")).to_contain_text(
        re.compile(r"1 TiB of this corpus is 0\.\d\d trillion")
    )
    page.get_by_role("textbox", name="Tokenizer or model").fill("mistral")
    page.keyboard.press("Enter")
    app.idle()
    table = csv(app)
    assert {"mistral-v1", "mistral-v3", "mistral-tekken"} <= set(table["tokenizer"])
    assert "gpt2" not in set(table["tokenizer"])
    assert table["rank"].is_monotonic_increasing
    expect(cells(page, 2)).to_have_text(table["name"].tolist())
    page.get_by_test_id("stDataFrame").click(position={"x": 130, "y": 17})
    expect(cells(page, 2)).to_have_text(sorted(table["name"], key=str.casefold))

    assert app.download("PNG").startswith(b"\x89PNG")
    (tmp_path / "chart.html").write_bytes(app.download("HTML"))
    page.goto((tmp_path / "chart.html").as_uri())
    expect(page.locator(".bars .point")).to_have_count(len(table))


def test_t5_on_chinese_is_shown_marked_and_unranked(app):
    page = app.open("/Compress_Rate?c=cc100/zh-Hans&unit=g_bytes/b_tokens&q=t5")
    page.get_by_role("button", name="Filters").click()
    page.get_by_text("Count BOS and EOS").click()
    page.keyboard.press("Escape")
    app.idle()
    t5 = csv(app).set_index("tokenizer").loc["t5"]
    assert (round(t5["g_bytes/b_tokens"], 2), t5["fidelity"], pd.isna(t5["rank"])) == (14.13, "loses", True)
    expect(cells(page, 4).last).to_contain_text("✕ loses")


@pytest.mark.parametrize(
    ("query", "sentence", "column"),
    [
        (
            "view=mix&c=cc100/nl&c=code/go&w=cc100/nl:3&w=code/go:1&base=gpt2",
            "75% Dutch (web) and 25% Go",
            "ties",
        ),
        ("view=heatmap&set=web&against=baseline&base=gpt2", "GPT-2 is beaten on 24 of 24", "relative_tokens"),
        ("view=languages&t=llama3&langs=flores/mya_Mymr", "11.6× as many tokens in Burmese", "premium"),
        ("view=languages&by=language&lang=flores/nld_Latn&q=o200k", "Dutch takes", "premium"),
        ("view=languages&by=gini&script=Cyrl", "across 12 languages", "gini"),
        ("view=size&hidden=1000&q=byt5", "259,000 embedding parameters", "pareto"),
        ("view=budget&amount=2&in=MiB&price=10&q=byt5", "2.1 million tokens with ByT5", "window_chars"),
        ("view=evidence&t=o200k&on=flores/eng_Latn", "26,873 tokens", "renyi_efficiency"),
    ],
)
def test_a_link_restores_each_view_with_its_downloads(app, query, sentence, column):
    page = app.open(f"/Compress_Rate?{query}")
    expect(page.locator(".tl-answer")).to_contain_text(sentence)
    expect(page.get_by_test_id("stAlert")).to_have_count(0)
    assert csv(app)[column].notna().any()
    assert app.download("SVG").startswith(b"<svg")


def test_a_mix_is_edited_kept_in_the_link_and_reported(app, tmp_path):
    page = app.open("/Compress_Rate?view=mix")
    app.choose("preset", "Maths")
    page.get_by_role("spinbutton", name="LaTeX").fill("150")
    page.keyboard.press("Enter")
    app.idle()
    page.reload()
    expect(page.locator(".tl-answer")).to_contain_text("25% Word problems and 75% LaTeX")
    verdict = page.locator(".tl-answer p").first.inner_text()

    (tmp_path / "report.html").write_bytes(app.download("Report"))
    page.goto("about:blank")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator(".verdict p").first).to_have_text(verdict)
    expect(page.locator(".js-plotly-plot")).to_have_count(3)
    expect(page.get_by_role("heading", name="Method")).to_be_visible()
    assert not [url for url in requested if url.startswith("http")]


def test_a_row_and_a_cell_open_their_evidence(app):
    page = app.open("/Compress_Rate?c=cc100/nl&q=o200k")
    page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 50})
    expect(page.locator(".tl-answer")).to_contain_text(re.compile(r"o200k .* needs [\d,]+ tokens for Dutch"))

    app.open("/Compress_Rate?view=heatmap&c=cc100/en&c=cc100/zh-Hans&q=t5&vocab=30000..40000")
    box = page.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.7, box["y"] + 8)
    page.mouse.move(box["x"] + box["width"] * 0.75, box["y"] + 8)
    expect(page.locator(".hovertext")).to_contain_text("T5Chinese (Simplified)loses text")
    page.mouse.down()
    page.mouse.up()
    expect(page.locator(".tl-answer")).to_contain_text(
        re.compile(r"T5 loses [\d.]+% of the characters of Chinese")
    )
    page.go_back()
    expect(page.get_by_role("radio", name="Heatmap")).to_be_checked()


def test_evidence_fetches_the_documents_on_request(app, real, corpus):
    real("bert-uncased"), real("gpt2")
    documents = corpus("flores/yor_Latn")
    page = app.open("/Compress_Rate?view=evidence&t=bert-uncased&on=flores/yor_Latn&base=gpt2")
    page.get_by_text("Show the worst documents").click()
    app.idle()
    lost = csv(app, page.locator(".st-key-table-lost-characters"))
    assert "COMBINING ACUTE ACCENT" in lost["name"].head(3).tolist()
    worst = csv(app, page.locator(".st-key-table-worst-documents")).iloc[0]
    assert worst["text"] == documents[worst["document"] - 1]
    link = page.locator('.st-key-table-worst-documents td[id="glide-cell-4-0"]').text_content()
    assert link.startswith("/Compare?text=")
    assert link.endswith("&t=bert-uncased&t=gpt2")
