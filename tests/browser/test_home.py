"""The home page in Chromium."""

import io

import pandas as pd
from playwright.sync_api import expect


def test_each_finding_is_on_the_first_screen_and_leads_to_its_evidence(app):
    page = app.open("/")
    links = page.get_by_role("link", name="See the evidence")
    expect(links).to_have_count(4)
    expect(links.last).to_be_in_viewport()
    figures = page.locator(".tl-finding .figure").all_inner_texts()
    saving = float(figures[3].partition("%")[0])
    for at, expected in enumerate([figures[0], "fewest tokens for", "so it has no rank", "fewer than"]):
        links.nth(at).click()
        expect(page.locator(".tl-answer")).to_contain_text(expected)
        app.idle()
        expect(page.get_by_test_id("stAlert")).to_have_count(0)
        sentence = page.locator(".tl-answer").inner_text()
        page.get_by_role("link", name="Home").first.click()
        app.idle()
    assert abs(float(sentence.partition(": ")[2].partition("%")[0]) - saving) <= 0.55


def test_the_directory_lists_everything_and_finds_a_model(app):
    page = app.open("/")
    table = pd.read_csv(io.BytesIO(app.download("CSV")))
    assert (len(table), table["measured"].sum()) == (73, 48)
    page.get_by_role("textbox", name="Find a tokenizer").fill("Amber")
    page.keyboard.press("Enter")
    app.idle()
    found = pd.read_csv(io.BytesIO(app.download("CSV"))).iloc[0]
    assert found["tokenizer"] == "llama2"
    assert found["source"].startswith("https://")


def test_on_a_phone_nothing_spills_sideways_or_is_fetched_from_elsewhere(visit, server):
    app = visit(server, viewport={"width": 390, "height": 800}, color_scheme="dark")
    requested = []
    app.page.on("request", lambda request: requested.append(request.url))
    for path in ("/", "/Compress_Rate?view=heatmap"):
        main = app.open(path).get_by_test_id("stMain")
        assert main.evaluate("(main) => main.scrollWidth") <= 390
    assert all(url.startswith((server.url, "data:", "blob:")) for url in requested)
