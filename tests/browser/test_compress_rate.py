"""Compress Rate in Chromium, on the shipped store."""

import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect


def csv(app, within=None):
    return pd.read_csv(io.BytesIO(app.download("CSV", within)))


def full(app, within=None):
    return pd.read_csv(io.BytesIO(app.download("Full table", within)))


def cells(page, column):
    return page.locator(f".tl-table td[data-column={column}] bdi")


def test_name_sort_and_download_the_leaderboard(app, tmp_path):
    page = app.open("/Compress_Rate?c=cc100/hi")
    expect(page.locator(".tl-answer")).to_contain_text(
        re.compile(r"0\.\d\d trillion tokens for 1 TiB of this corpus")
    )
    app.type_names("m", "gpt-5, Qwen3, Gemma 3, DeepSeek V3")
    expect(page.locator(".tl-answer")).to_contain_text("Of those shown: Gemma 3 needs the fewest")
    table, everyone = csv(app), full(app).set_index("model")
    assert table["Model"].tolist() == ["Gemma 3", "gpt-5", "DeepSeek V3", "Qwen3"]
    assert (table["Rank"].tolist(), table["Tokenizer"][1]) == ([1, 2, 3, 4], "o200k")
    assert table["Rank among all"].tolist() == everyone.loc[table["Model"], "rank"].tolist()
    assert {"gpt2", "mistral-v1", "mistral-v3", "mistral-tekken"} <= set(everyone["tokenizer"])
    page.get_by_role("button", name="Model", exact=True).click()
    by_name = sorted(table["Model"], key=str.casefold)
    expect(cells(page, "name")).to_have_text(by_name)
    app.idle()
    assert csv(app)["Model"].tolist() == by_name
    assert "gpt-5 (o200k)" in app.download("LaTeX").decode()

    with page.expect_download() as started:
        page.get_by_role("button", name="PNG").click()
    assert started.value.suggested_filename == "leaderboard-Hindi-gpt-5-Qwen3-Gemma-3-DeepSeek-V3.png"
    assert started.value.path().read_bytes().startswith(b"\x89PNG")
    (tmp_path / "chart.html").write_bytes(app.download("HTML"))
    page.goto((tmp_path / "chart.html").as_uri())
    expect(page.locator(".textpoint", has_text="gpt-5 (o200k)")).to_be_visible()


def test_the_picker_takes_an_exact_name_on_enter_and_says_what_it_refuses(app):
    page = app.open("/Compress_Rate")
    box, chips = page.get_by_role("combobox", name="Models"), page.locator(".st-key-link-m .chip > span")
    for name in ("Llama 2", "deepseek-v3", "T5", "tekk"):  # With no wait between them.
        box.fill(name)
        box.press("Enter")
    expect(chips).to_have_text(["Llama 2", "DeepSeek V3", "T5", "Mistral Tekken"])
    app.idle()
    assert {"Llama 2": "llama2", "T5": "t5"}.items() <= dict(full(app)[["model", "tokenizer"]].values).items()

    app.type_names("m", "claude-opus-4, gpt-5")
    expect(page.locator(".st-key-link-m").get_by_role("alert")).to_contain_text("Anthropic has not published")
    page.get_by_role("button", name="Remove T5").click()
    box.fill("千问")
    box.press("ArrowDown")
    box.press("Enter")
    expect(chips).to_have_text(["Llama 2", "DeepSeek V3", "Mistral Tekken", "gpt-5", "Qwen 2.5"])
    app.idle()
    assert "m=Llama+2&m=deepseek-v3&m=mistral-tekken&m=gpt-5&m=qwen2.5" in page.url.replace("%20", "+")
    page.go_back()
    expect(chips).not_to_contain_text(["Qwen 2.5"])
    app.idle()


def test_t5_on_chinese_is_shown_marked_and_unranked(app):
    page = app.open("/Compress_Rate?c=cc100/zh-Hans&unit=g_bytes/b_tokens&q=t5")
    page.get_by_role("button", name="Filters").click()
    page.get_by_text("Count BOS and EOS").click()
    page.keyboard.press("Escape")
    app.idle()
    t5 = full(app).set_index("tokenizer").loc["t5"]
    assert (round(t5["g_bytes/b_tokens"], 2), t5["fidelity"], pd.isna(t5["rank"])) == (14.13, "loses", True)
    expect(cells(page, "mark").last).to_contain_text("✕ loses")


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
        ("view=budget&amount=2&in=MiB&price=10&q=byt5", "20.97 for 2.1 million tokens", "window_chars"),
        ("view=evidence&t=o200k&on=flores/eng_Latn", "26,873 tokens", "renyi_efficiency"),
    ],
)
def test_a_link_restores_each_view_with_its_downloads(app, query, sentence, column):
    page = app.open(f"/Compress_Rate?{query}")
    expect(page.locator(".tl-answer")).to_contain_text(sentence)
    expect(page.get_by_test_id("stAlert")).to_have_count(0)
    assert full(app)[column].notna().any()
    assert app.download("SVG").startswith(b"<svg")


def test_budget_downloads_a_small_cost_on_the_first_click_after_a_model_is_added(app):
    page = app.open("/Compress_Rate?view=budget&amount=100&in=KiB&price=0.15&c=cc100/en&m=gpt-5")
    page.get_by_role("combobox", name="Models").fill("gemma 3")
    page.keyboard.press("Enter")
    app.idle()
    rows = csv(app).set_index("Model")
    assert rows["Cost"].tolist() == pytest.approx((rows["Tokens"] * 0.15 / 1e6).tolist(), rel=1e-4)
    assert rows.loc["gemma 3", ["Amount of text", "Price per million tokens"]].tolist() == ["100 KiB", 0.15]
    expect(page.locator(".tl-answer")).to_contain_text(f"at {rows['Cost'].min():.4f}")
    page.get_by_role("spinbutton", name="Price of gemma 3").fill("0.01")
    page.keyboard.press("Enter")
    expect(page.locator(".tl-answer")).to_contain_text(re.compile("gemma 3 is cheapest.* at 0.0002"))


def test_a_filtered_verdict_says_so_in_every_view_and_in_the_report(app):
    page = app.open("/Compress_Rate?q=gpt-2")
    app.view("Size")
    expect(page.locator(".tl-answer")).to_contain_text(re.compile("Of those shown: .* compresses best"))
    app.open("/Compress_Rate?view=mix&maker=OpenAI")
    expect(page.locator(".tl-answer")).to_contain_text("Of those shown")
    assert "Only tokenizers by OpenAI are shown." in app.download("Report").decode()


def test_a_list_opens_short_on_the_first_screen_and_a_switch_shows_the_rest(app):
    page = app.open("/Compress_Rate")
    expect(page.locator(".ytick").last).to_be_in_viewport()
    assert 10 <= len(csv(app)) <= 25
    page.get_by_text("Show all").click()
    app.idle()
    assert len(csv(app)) > 40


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
    page = app.open("/Compress_Rate?c=cc100/nl&m=gpt-5")
    cells(page, "name").click()
    expect(page.locator(".tl-answer")).to_contain_text(
        re.compile(r"gpt-5 \(o200k\) needs [\d,]+ tokens for Dutch")
    )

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
    expect(page.get_by_role("button", name="Look closer: Heatmap")).to_be_visible()


def test_evidence_fetches_the_documents_on_request(app, real, corpus):
    real("bert-uncased"), real("gpt2")
    documents = corpus("flores/yor_Latn")
    page = app.open("/Compress_Rate?view=evidence&t=bert-uncased&on=flores/yor_Latn&base=gpt2")
    page.get_by_text("Show the worst documents").click()
    app.idle()
    lost = full(app, page.locator(".st-key-table-lost-characters"))
    assert "COMBINING ACUTE ACCENT" in lost["name"].head(3).tolist()
    worst = full(app, page.locator(".st-key-table-worst-documents")).iloc[0]
    assert worst["text"] == documents[worst["document"] - 1]
    link = page.locator(".st-key-table-worst-documents a").first.get_attribute("href")
    assert link.startswith("/Compare?text=")
    assert link.endswith("&t=bert-uncased&t=gpt2")


def test_on_a_laptop_the_chosen_languages_are_named_whole_and_apart(visit, server):
    chosen = ["knc_Arab", "knc_Latn", "kas_Deva", "arb_Arab", "arb_Latn"]
    link = "/Compress_Rate?view=languages&script=Tfng" + "".join(f"&langs=flores/{code}" for code in chosen)
    page = visit(server, viewport={"width": 1280, "height": 800}).open(link)
    tags, ticks = page.locator(".many .chip"), page.locator(".ytick text")
    expect(tags).to_have_count(len(chosen) + 1)
    assert not any(tags.evaluate_all("all => all.map(each => each.scrollWidth > each.clientWidth)"))
    expect(ticks).to_have_count(len(chosen) + 2)  # Two languages are written in Tifinagh.
    assert len(set(ticks.all_text_contents())) == ticks.count()


def test_a_closed_popover_neither_undoes_a_change_nor_forgets_the_link(app):
    def peek(name):
        page.get_by_role("button", name=name).click()
        app.idle()
        checked = page.locator("[data-testid=stPopoverBody] input:checked").count()
        page.locator("h1").click()
        app.idle()
        return checked

    page = app.open("/Compress_Rate?view=budget&bos=1")
    peek("Weights")
    app.type_names("c", "Hindi")
    assert peek("Filters") == 1
    assert "bos=1" in page.url and "cc100/hi" in app.copy_link()
    page.get_by_role("button", name="Filters").click()
    page.get_by_text("Count BOS and EOS", exact=True).click()
    app.idle()
    expect(page.get_by_test_id("stPopoverBody")).to_be_visible()
    page.locator("h1").click()
    app.idle()
    expect(page.get_by_role("button", name="Filters (1)")).to_have_count(0)
    page.go_back()
    app.idle()
    assert "bos=1" in app.copy_link() and peek("Filters") == 1
    app.view("Your mix")
    expect(page.get_by_role("spinbutton", name="Dutch (web)")).to_have_value("30")
