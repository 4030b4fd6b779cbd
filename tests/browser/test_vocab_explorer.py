import csv
import io
import json
import re
from urllib.parse import parse_qs, urlparse

import pytest
from playwright.sync_api import expect

from core.vocab.table import ensure_table


@pytest.fixture(autouse=True)
def _tables(real):
    for name in ("mistral-v1", "gpt2"):
        ensure_table(real(name))


def link(page):
    return {key: values[-1] for key, values in parse_qs(urlparse(page.url).query).items()}


def cell(page, column):
    return page.locator(f"td[data-column={column}]").first


def rows(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


@pytest.mark.parametrize(
    ("token", "token_id", "in_csv"), [("<s>", 1, "<s>"), ("=", 28746, "'="), ("**", 348, "**")]
)
def test_from_a_search_to_a_token_and_on_to_compare(app, token, token_id, in_csv):
    page = app.open("/Vocab_Explorer?view=search&in=mistral-v1&mode=exact&order=-id")
    box = page.get_by_role("textbox", name="Search")
    box.fill(token)
    box.press("Enter")
    expect(page.locator(".tl-answer")).to_contain_text(f"“{token}” is one token in Mistral v1.")
    app.idle()
    expect(cell(page, "token")).to_have_text(token)
    assert rows(app.download("CSV"))[0]["Token"] == rows(app.download("Full table"))[0]["token"] == in_csv
    record = json.loads(app.download("JSONL").splitlines()[0])
    assert (record["id"], record["token"], record["text"]) == (token_id, token, token)

    page.locator(".tl-table").get_by_role("button", name="Open").first.click()
    expect(page.locator(".vx-token > bdi")).to_have_text(token)
    app.idle()
    assert (link(page)["t"], link(page)["id"]) == ("mistral-v1", str(token_id))
    assert json.loads(app.download("JSON"))["bytes"] == token.encode().hex()

    page.get_by_role("link", name="Open in Compare").click()
    expect(page.get_by_role("textbox", name="Text", exact=True)).to_have_value(token)
    app.idle()
    assert "text=" not in page.url


def test_chips_lead_from_token_to_token_in_one_session_and_back(app):
    page = app.open("/Vocab_Explorer?view=token&t=gpt2&id=41236")
    page.evaluate("window.sameDocument = true")
    page.locator(".vx-tree").get_by_role("link", name=re.compile("^␣straw ?[0-9]")).press("Enter")
    expect(page.locator(".vx-token > bdi")).to_have_text("␣straw")
    assert page.evaluate("window.sameDocument")
    page.go_back()
    expect(page.locator(".vx-token > bdi")).to_have_text("␣strawberry")


def test_paging_starts_again_with_a_new_search_and_a_bad_pattern_is_explained(app):
    page = app.open("/Vocab_Explorer?view=search&in=gpt2&mode=regex&page=3")
    expect(cell(page, "id")).to_have_text("200")
    page.get_by_role("button", name="Next page").click()
    expect(cell(page, "id")).to_have_text("300")
    box = page.get_by_role("textbox", name="Search")
    box.fill("ing$")
    box.press("Enter")
    expect(page.get_by_text(re.compile("^1 to 100 of"))).to_be_visible()
    box.fill("**(")
    box.press("Enter")
    expect(page.locator(".tl-answer")).to_contain_text("not a regular expression")


def test_statistics_filter_download_and_lead_to_the_make_up(app):
    page = app.open("/Vocab_Explorer")
    page.get_by_role("textbox", name="Name, model or maker").fill("gpt2")
    expect(page.locator(".tl-answer")).to_contain_text("50,257 in GPT-2")
    app.idle()
    [row] = [row for row in rows(app.download("Full table")) if row["tokenizer"] == "gpt2"]
    assert (row["partial_utf8"], row["unreachable"]) == ("216", "0")
    assert "GPT-2" in app.download("SVG").decode()
    bar = page.locator(".barlayer .point path").first
    bar.hover(force=True)
    bar.click(force=True, delay=100)
    expect(page.locator(".tl-answer")).to_contain_text("GPT-2 has 50,257 tokens")


def test_the_audit_leads_to_the_unused_tokens_of_a_pasted_text(app):
    page = app.open("/Vocab_Explorer?view=audit&t=gpt2&c=pasted&text=the%20cold%20river")
    page.get_by_role("link", name="Unused").click()
    expect(page.locator(".vx-card.chosen b")).to_have_text("50,253")
    expect(page.get_by_text("does not show that they are under-trained")).to_be_visible()


def test_a_token_keeps_its_text_when_the_tokenizer_changes(app, real):
    page = app.open("/Vocab_Explorer?view=token&t=gpt2&id=41236")
    app.type_names("t", "mistral-v1")
    expect(page.locator(".tl-answer")).to_contain_text("“␣strawberry” is not a token in Mistral v1.")
    app.type_names("t", "llama3")
    expect(page.locator(".vx-token > bdi")).to_have_text("␣strawberry")
    expect(page.get_by_role("spinbutton", name="Id")).to_have_value(
        str(*real("llama3").encode(" strawberry"))
    )
    page.go_back()
    expect(page.locator(".tl-answer")).to_contain_text("is not a token in Mistral v1.")
    app.view("Audit")
    expect(page.locator(".tl-answer")).to_contain_text("Mistral v1 has")


def test_a_token_keeps_its_text_when_another_view_changes_the_tokenizer(app):
    page = app.open("/Vocab_Explorer?view=token&t=gpt2&id=41236")
    app.view("Families")
    app.type_names("t", "Llama 3")
    app.view("Token")
    expect(page.locator(".vx-token > bdi")).to_have_text("␣strawberry")


def test_families_counts_the_pair_that_is_chosen_and_downloads_all_its_rows(app, real):
    real("cl100k")
    page = app.open("/Vocab_Explorer?view=families&t=llama3&b=mistral-tekken&side=both")
    expect(page.locator(".st-key-link-side input")).to_have_value("Shared (71,640)")
    app.type_names("b", "gpt-4")
    expect(page.locator(".st-key-link-side input")).to_have_value("Shared (100,256)")
    tokens = rows(app.download("CSV", page.locator(".st-key-table-pair")))
    assert (len(tokens), tokens[279]["Token"]) == (100_256, " the")


def test_arabic_beside_a_stray_byte_reads_in_order(app):
    page = app.open("/Vocab_Explorer?view=search&in=llama3&mode=bytes&q=d8a7d9&kind=partial")
    places = cell(page, "token").locator("bdi").evaluate(LEFT_EDGES)
    assert places["\\"] < places["x"] < places["d"] < places["9"]


LEFT_EDGES = """({ firstChild: text }) => Object.fromEntries([...text.data].map((character, at) => {
  const range = new Range();
  range.setStart(text, at);
  range.setEnd(text, at + 1);
  return [character, range.getBoundingClientRect().left];
}))"""


def test_a_search_outlasts_a_click_on_an_audit_card(app):
    page = app.open("/Vocab_Explorer?view=search&in=gpt2&q=ferry&t=gpt2")
    app.view("Audit")
    page.get_by_role("link", name="Long runs").click()
    expect(page.locator(".vx-card.chosen")).to_contain_text("Long runs")
    app.idle()
    app.view("Search")
    expect(page.get_by_role("textbox", name="Search")).to_have_value("ferry")


def test_a_click_on_the_matrix_chooses_a_pair(app):
    page = app.open("/Vocab_Explorer?view=families")
    matrix = page.locator(".heatmaplayer image")
    matrix.hover(force=True, position={"x": 5, "y": 30})
    matrix.click(force=True, delay=100, position={"x": 5, "y": 30})
    page.wait_for_url(lambda _: link(page).keys() == {"view", "t", "b"})
    app.idle()
