"""The home page in Chromium."""

import io

import pandas as pd
from playwright.sync_api import expect

from core import catalog


def test_each_finding_is_on_the_first_screen_and_leads_to_its_evidence(app):
    page = app.open("/")
    links = page.get_by_role("link", name="See the evidence")
    expect(links).to_have_count(4)
    expect(links.last).to_be_in_viewport()
    figures = page.locator(".tl-finding .figure").all_inner_texts()
    for at, figure in enumerate(figures):
        links.nth(at).click()
        expect(page.locator(".tl-answer")).to_contain_text(figure.split()[0])
        app.idle()
        expect(page.get_by_test_id("stAlert")).to_have_count(0)
        page.get_by_role("link", name="Home").first.click()
        app.idle()


def test_the_box_counts_a_long_text_with_line_breaks_and_leads_into_compare(app, real):
    page, text = app.open("/"), "Goedemorgen,\n\n茶 **now**\n" + "more 茶 " * 3000
    counted = page.locator(".tl-counts div", has_text="Llama 4")
    page.get_by_role("textbox", name="Count the tokens").fill("")
    expect(counted.locator("b")).to_have_text("0 tokens")
    page.get_by_role("textbox", name="Count the tokens").fill(text)
    expect(counted).to_contain_text(f"{len(real('llama4').encode(text)):,} tokens")
    app.idle()
    real("t5")
    app.type_names("t", "T5")
    expect(page.locator(".tl-counts div", has_text="T5")).to_contain_text("✕ loses")
    assert "text" not in page.url
    page.get_by_role("link", name="See the tokens").click()
    expect(page.get_by_role("textbox", name="Text")).to_have_value(text)
    app.idle()


def test_the_directory_lists_everything_and_finds_a_model(app):
    page = app.open("/")
    table, entries = pd.read_csv(io.BytesIO(app.download("Full table"))), catalog.tokenizers().values()
    assert (len(table), table["measured"].sum()) == (len(entries), sum(not e.on_request for e in entries))
    page.get_by_role("textbox", name="Find a tokenizer").fill("Amber")
    page.keyboard.press("Enter")
    app.idle()
    found = pd.read_csv(io.BytesIO(app.download("CSV"))).iloc[0]
    assert found["Id"] == '["llama2"]'
    assert found["Source"].startswith("https://")


def test_on_a_phone_nothing_spills_sideways_or_is_fetched_from_elsewhere(visit, server):
    app = visit(server, viewport={"width": 390, "height": 800}, color_scheme="dark")
    requested = []
    app.page.on("request", lambda request: requested.append(request.url))
    for path in ("/", "/Compress_Rate?view=heatmap"):
        main = app.open(path).get_by_test_id("stMain")
        assert main.evaluate("(main) => main.scrollWidth") <= 390
    assert all(url.startswith((server.url, "data:", "blob:")) for url in requested)
