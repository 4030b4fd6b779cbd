import csv
import io
import re
from dataclasses import replace
from gettext import NullTranslations
from itertools import pairwise
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from core.compare.paging import PAGE_CHARACTERS
from core.compare.view import to_html
from core.resolve import cache
from core.resolve.lookup import Resolver
from core.saved.workspace import Prepared, Workspace, tokenizer_row
from core.text.messages import Language
from ui.compare.examples import EXAMPLES, OPENING, PACKAGED, opening_text
from ui.shell import language

MARKUP = "**now** a -> b :red[x] <i>y</i> </script> &amp;"


def link(**params):
    return "/Compare?" + urlencode(params, doseq=True)


def box(page):
    return page.get_by_role("textbox", name="Text", exact=True)


def row_text(page, name):
    """What one tokenizer's row shows, over all the lines."""
    return "".join(page.locator(f'.row:has(.label[title="{name}"]) .tl-chips').all_text_contents())


def expect_count(page, name, count):
    expect(page.get_by_role("region", name=name, exact=True).locator(".count")).to_have_text(f"{count:,}")


def query(page):
    return parse_qs(urlsplit(page.evaluate("location.href")).query, keep_blank_values=True)


def test_typing_loses_no_key_and_no_focus_and_the_link_restores_it(app, visit, real):
    page = app.open(link(text="", t=["llama3", "byt5"]))
    entries = page.evaluate("history.length")
    typed = "rc Red crabs race 1234567 cars,\nthen rest"  # R and C are shortcuts of Streamlit's.
    box(page).click()
    for at, key in enumerate(typed):
        page.keyboard.type(key, delay=(0, 70, 160)[at % 3])  # Answers arrive between the keys.
    expect_count(page, "byt5", len(typed))
    expect_count(page, "llama3", len(real("llama3").encode(typed)))
    expect(box(page)).to_have_value(typed)
    expect(box(page)).to_be_focused()
    assert page.evaluate("history.length") == entries

    page.keyboard.type("!")
    page.get_by_role("radio", name="Side by side").click()  # At once, before the key has been answered.
    app.idle()
    expect(box(page)).to_have_value(typed + "!")
    assert query(page) == {"text": [""], "t": ["llama3", "byt5"], "view": ["side"]}
    other = visit(app.server).open(app.copy_link())
    expect(box(other)).to_have_value(typed + "!")
    assert other.locator(".flow").all_text_contents() == [typed + "!"] * 2


def test_an_input_method_is_left_alone_until_it_commits(app):
    page = app.open(link(text="a", t="byt5"))
    box(page).press("End")
    keyboard = page.context.new_cdp_session(page)
    for draft in ("n", "ni", "ni h", "ni hao"):
        keyboard.send("Input.imeSetComposition", {"text": draft, "selectionStart": 1, "selectionEnd": 1})
        page.wait_for_timeout(120)
    app.idle()
    expect_count(page, "byt5", 1)
    keyboard.send("Input.insertText", {"text": "你好"})
    expect_count(page, "byt5", 7)
    expect(box(page)).to_have_value("a你好")


def test_hover_and_keyboard_show_a_token_and_light_the_other_rows(app, real):
    real("gpt2")
    page = app.open(link(text="tea 茶 1234", t=["gpt2", "llama3", "mistral-tekken"]))
    page.locator(".row .tl-chip", has_text="茶").first.hover()
    assert page.locator(".tip td:nth-child(3)").all_text_contents() == ["20 e8", "8c", "b6"]
    expect(page.locator(".row .tl-chip", has_text="茶").first).to_have_attribute("data-count", "3")
    assert "\ufffd" not in page.locator(".view").text_content()

    page.locator(".row .tl-chip").get_by_text("123", exact=True).hover()
    assert page.locator(".lit").all_text_contents() == [" 12", "34", "123", "1", "2", "3"]
    expect(page.locator(".tip")).to_contain_text("U+0031 U+0032 U+0033")
    assert page.locator(".row").nth(1).locator(".disputed").all_text_contents()[-1] == "123"

    page.mouse.move(0, 0)
    page.locator(".tl-chip[tabindex]").focus()
    for key in ("ArrowDown", "End", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    (token_id,) = real("llama3").encode("123")
    expect(page.locator(".tip a")).to_be_focused()
    with page.context.expect_page() as opened:
        page.keyboard.press("Enter")
    opened.value.wait_for_url(f"**/Vocab_Explorer?view=token&t=llama3&id={token_id}")


def test_markup_nul_emoji_and_right_to_left_are_shown_as_typed(app, tmp_path):
    text = f"{MARKUP}\0\r\n\t\tgo 👩‍🔬!\nים כחול גדול\n" + "so that the line has to wrap, unbelievably, " * 4
    page = app.open(link(text=text, t=PACKAGED))
    shown = text.replace("\0", "␀").replace("\r", "␍")
    assert [row_text(page, name) for name in PACKAGED] == [shown] * 4

    ends = "rows => rows.map(row => row.querySelector('.tl-chips > .tl-chip:nth-last-child(1 of .tl-chip)')"
    ends += ".getBoundingClientRect().right)"
    for block in page.locator(".block:not([dir=rtl])").all():
        rights = block.locator(".row").evaluate_all(ends)
        assert max(rights) - min(rights) < 2
        assert block.evaluate("block => block.scrollWidth <= block.clientWidth")
    hebrew = page.locator(".block[dir=rtl] .row").first.locator(".tl-chip")
    assert hebrew.first.bounding_box()["x"] > hebrew.nth(1).bounding_box()["x"]

    saved = tmp_path / "tokens.html"
    saved.write_bytes(app.download("HTML"))
    page.get_by_role("radio", name="Side by side").click()
    expect(page.locator(".flow")).to_have_count(4)
    assert page.locator(".flow").all_text_contents() == [shown] * 4
    assert page.locator(".flow").first.locator("> :dir(rtl)").all_text_contents() == ["ים כחול גדול\n"]

    page.goto(saved.as_uri())
    expect(page.locator(".card")).to_have_count(4)
    assert row_text(page, "llama3") == shown


def test_loss_is_marked_and_never_wins(app, real):
    real("t5")
    page = app.open(link(text="tea 茶茶茶 now", t=["t5", "llama3", "ascii-chars"]))
    assert page.locator('.row:has([title="t5"]) .lost').all_text_contents() == ["茶茶茶"]
    expect(page.get_by_role("region", name="t5")).to_contain_text("loses 33% of the text")
    expect(page.get_by_role("region", name="ascii-chars")).to_contain_text("A baseline")
    expect(page.locator(".tl-answer")).to_contain_text("Llama 3 needs")
    expect(page.locator(".decoded").first.locator("mark")).to_contain_text("<unk>")


def test_switches_and_the_token_table(app, real):
    text = "= a<|end_of_text|>"
    page = app.open(link(text=text, t="llama3", view="side", show="ids"))
    expect_count(page, "llama3", len(real("llama3").encode(text)))
    for switch in ("BOS/EOS", "Special tokens"):
        page.get_by_text(switch, exact=True).click()
        app.idle()
    ids = ["128000", "28", "264", "128001"]
    expect(page.locator(".flow .tl-chip")).to_have_text(ids)
    rows = list(csv.DictReader(io.StringIO(app.download("Full table").decode("utf-8-sig"))))
    assert [row["id"] for row in rows] == ids
    assert (rows[2]["text"], rows[2]["bytes"], rows[2]["code_points"]) == (" a", "20 61", "U+0020 U+0061")
    page.get_by_role("radio", name="Bytes").click()
    expect(page.locator(".flow .tl-chip").nth(2)).to_have_text("2061")


def test_an_example_picks_its_tokenizers_and_back_undoes_it(app):
    page = app.open(link(text="mine", t="byt5"))
    page.get_by_role("radio", name="Right-to-left").click()
    example = EXAMPLES["Right-to-left"]
    expect(page.locator(".card .name")).to_have_text(["Llama 4", "Mistral Tekken", "Llama 3", "Mistral v1"])
    expect(box(page)).to_have_value(example.text)
    app.idle()
    page.go_back()
    expect(box(page)).to_have_value("mine")
    expect(page.locator(".card .name")).to_contain_text(["ByT5"])


def test_a_long_text_is_counted_whole_and_drawn_by_the_page(app, real):
    page = app.open(link(t="llama3"))
    text = "".join(f"Line {number**3} of the log. " for number in range(3000))
    box(page).fill(text)
    expect_count(page, "llama3", len(real("llama3").encode(text)))
    first = row_text(page, "llama3")
    assert text.startswith(first) and 0 < len(first) <= PAGE_CHARACTERS
    page.get_by_role("spinbutton", name="Page").fill("2")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Page 2 of")).to_be_visible()
    app.idle()
    assert text.startswith(first + row_text(page, "llama3"))
    assert query(page) == {"t": ["llama3"], "page": ["2"]}
    assert b"Characters 1 to 59,9" in app.download("HTML")

    box(page).press("ControlOrMeta+End")
    page.keyboard.type("Fin 🚲", delay=30)
    text += "Fin 🚲"
    expect(page.locator(".block").last).to_contain_text("Fin 🚲")  # The view turns to the page of the edit.
    expect_count(page, "llama3", len(real("llama3").encode(text)))
    page.reload()
    expect_count(page, "llama3", len(real("llama3").encode(text)))

    box(page).press("ControlOrMeta+a")
    page.keyboard.insert_text("abc " * 500_001)
    expect(page.get_by_text("Not counted: 2,000,004 bytes, and the limit is 2 MB")).to_be_visible()
    assert box(page).input_value() == text


def test_the_page_of_an_edit_stays_over_a_slow_network(app):
    app.delay_answers(0.6)
    page = app.open(link(t=["llama3", "mistral-v1", "llama4", "mistral-tekken"]))
    box(page).fill("".join(f"Line {number**3} of the log. " for number in range(3000)))
    expect(page.get_by_text("Page 1 of")).to_be_visible()
    for key, number in (("End", r"\d\d"), ("Home", "1")) * 2:
        box(page).press(f"ControlOrMeta+{key}")
        page.keyboard.type("x")
        turned = page.get_by_text(re.compile(f"^Page ({number}) of"))
        expect(turned).to_be_visible()
        page.wait_for_timeout(1500)  # For the answer to anything that the browser sent meanwhile.
        app.idle()
        assert turned.count() == 1


def test_decode_opens_on_an_example_follows_each_key_and_shows_the_text_around_a_gap(app):
    page = app.open(link(view="decode", text="Good day", t=["llama3", "mistral-v1"]))
    expect(page.locator(".tl-decoded").first).to_have_text("Good day")
    for pasted, texts in {
        "12:00:01 [INFO] input_ids[0]: -100 -100 9906 1917": ["⟦-100 ×2⟧Hello world"],
        "step 1 ids=[9906, 1917]\nstep 2 ids=[1917]": ["Hello world", " world"],
        "tensor([[9906, 128001, 1917]], device='cuda:0')": ["Hello<|end_of_text|> world", "⟦128001⟧"],
    }.items():
        page.get_by_role("textbox", name="Token ids").fill(pasted)
        expect(page.locator(".tl-decoded")).to_contain_text(texts)
        expect(page.get_by_test_id("stAlert")).to_have_count(0)
    expect(page.get_by_text("It has no token for 128001.")).to_be_visible()


def test_a_model_keeps_the_name_that_was_typed_and_agreed_tokens_differ_in_colour(app, real):
    real("cl100k")
    page = app.open(link(text="the cat sat " * 60, t=["gpt-4", "gpt-3.5-turbo"]))
    expect(page.locator(".card .who")).to_contain_text(["gpt-4cl100k", "gpt-3.5-turbocl100k"])
    colours = (
        page.locator(".row")
        .first.locator(".tl-chip")
        .evaluate_all("chips => chips.map(chip => getComputedStyle(chip).backgroundColor)")
    )
    assert all(one != next_one for one, next_one in pairwise(colours))
    page.get_by_role("radio", name="Table").click()
    expect(page.get_by_text("1 to 100 of 181.")).to_be_visible()
    tokens = csv.DictReader(io.StringIO(app.download("CSV").decode("utf-8-sig")))
    assert "".join(row["Text"] for row in tokens) == "the cat sat " * 60


def test_a_visit_in_chinese_opens_on_chinese(monkeypatch):
    monkeypatch.setattr(language, "current", lambda: Language("zh", NullTranslations()))
    assert "灯塔" in opening_text()


def test_the_html_download_holds_all_of_a_text_of_several_pages(app, tmp_path):
    text = "".join(f"This is line {number}.\n" for number in range(400))
    page = app.open(link(t="llama3"))
    box(page).fill(text)
    expect(page.get_by_text("Page 1 of 3")).to_be_visible()
    app.idle()
    (tmp_path / "tokens.html").write_bytes(app.download("HTML"))
    page.goto((tmp_path / "tokens.html").as_uri())
    assert row_text(page, "llama3") == text


def test_two_outputs_share_a_notebook(app, real):
    outputs = [to_html(text, [real("llama3"), real("byt5")]) for text in ("tea", MARKUP, "tea")]
    app.page.goto("about:blank")
    app.page.set_content("".join(outputs))
    assert row_text(app.page, "byt5") == f"tea{MARKUP}tea"
    expect(app.page.get_by_role("region", name="byt5").locator(".count")).to_have_text(
        ["3", str(len(MARKUP)), "3"]
    )


def test_the_first_view_leads_to_the_token_table_and_garbling_is_said(app, real):
    real("deepseek-coder")
    page = app.open(link(text="für", t=["deepseek-coder", "llama3"]))
    expect(page.get_by_role("region", name="deepseek-coder")).to_contain_text("Garbles “ü”")
    expect(page.get_by_role("region", name="llama3")).not_to_contain_text("Garbles")
    page.get_by_role("radio", name="Table").click()
    expect(page.get_by_role("heading", name="Token by token")).to_be_in_viewport()
    app.choose("table", "Llama 3")
    app.view("Decode")
    expect(page.get_by_text("Its own decoder garbles this")).to_have_count(1)


def test_the_other_views_open_with_the_tokenizers_notes(app):
    page = app.open(link(text="unbelievably", t=["llama3", "ascii-chars"]))
    for view, said in (("Steps", "Pre-tokenize"), ("Why do they differ?", "ocabulary")):
        app.view(view)
        expect(page.get_by_role("main")).to_contain_text(said)
        expect(page.get_by_text("A baseline").first).to_be_visible()


@pytest.fixture
def offline(start_server, visit, tmp_path):
    """An empty cache, and no Hub."""
    return visit(
        start_server(TOKENLOUPE_CACHE=tmp_path / "cache", HF_HOME=tmp_path / "hub", HF_HUB_OFFLINE=1)
    )


def test_it_works_with_no_network_and_an_empty_cache(offline, real):
    page = offline.open("/Compare")
    assert [row_text(page, name) for name in PACKAGED] == [OPENING] * 4
    expect(page.get_by_role("alert")).to_have_count(0)

    offline.open(link(text="still here", t=["t5", "llama3"], view="nope"))
    expect(page.get_by_text("HF_HUB_OFFLINE")).to_be_visible()
    expect(page.get_by_text("Ignored in this link")).to_be_visible()
    assert row_text(page, "llama3") == "still here"

    offline.open(link(text="Tea 茶", t="llama3", view="everyone"))
    expect(page.locator(".tl-answer")).to_contain_text("shown")
    expect(page.locator(".stPlotlyChart .js-plotly-plot")).not_to_contain_text("baseline")
    page.get_by_text("Show all").click()
    offline.idle()
    expect(page.locator(".stPlotlyChart .js-plotly-plot")).to_contain_text("baseline")
    expect(page.get_by_role("button", name=re.compile(r"Fetch the other \d+"))).to_be_visible()
    drawn = page.locator(".stPlotlyChart .js-plotly-plot").evaluate(
        "plot => [plot.layout.yaxis.ticktext, plot.data[1].text]"
    )
    counts = {name: text.strip() for name, text in zip(*drawn, strict=True)}
    assert counts["Llama 3"] == str(len(real("llama3").encode("Tea 茶")))
    assert counts["ByT5 (UTF-8 bytes)"] == "7"
    assert "unranked" in counts.popitem()[1]
    assert "skip=gpt2" in offline.copy_link()


def test_a_saved_tokenizer_is_compared_under_its_own_name(offline, tmp_path):
    name = "my_*draft* <b>"
    (tmp_path / "letters.txt").write_text("\n".join("abcdefghij"), encoding="utf-8")
    located = replace(Resolver().locate(tmp_path / "letters.txt"), name=name)
    row = tokenizer_row(located, cache.build(located))
    # With no stored overlap, so that the page has to count it.
    Workspace(offline.server.data).save([Prepared(row, located.blueprint, None)])
    page = offline.open(link(text="abc", t=[name, "byt5"], view="side"))
    card = page.get_by_role("region", name=name)
    expect(card.locator(".name")).to_have_text(f"{name} (yours)")
    expect(card).to_contain_text("Vocabulary shared: 100% with ByT5")
    expect(card.locator(".tl-chip")).to_have_text(["a", "b", "c"])
