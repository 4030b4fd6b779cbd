"""The shared base in a browser: URL widgets, literal text and downloads."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.browser.driver import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    own = Server(tmp_path_factory.mktemp("widgets") / "data", "tests/browser/widgets_app.py").start()
    yield own
    own.stop()


def test_choices_go_to_the_url_and_survive_a_view_switch_and_a_reload(app):
    page = app.open("/?span=2..4&n=7")
    app.choose("one", "Beta")
    app.choose("many", "Gamma")
    page.get_by_text("On", exact=True).click()
    app.idle()
    assert page.url.endswith("?span=2..4&n=7&one=b&many=a&many=c&on=1")
    for view in ("Output", "Widgets"):
        page.get_by_role("radio", name=view).click()
        app.idle()
    expected = "['b', ['a', 'c'], True, 7, (2, 4), 0]"
    expect(page.get_by_test_id("stText")).to_have_text(expected)
    page.reload()
    expect(page.get_by_test_id("stText")).to_have_text(expected)
    page.get_by_role("button", name="Example").click()
    expect(page.get_by_test_id("stText")).to_contain_text("['c', ['b', 'c']")
    expect(page.locator(".st-key-link-many")).to_contain_text("Beta")


def test_a_text_too_long_for_a_link_stays_in_the_session(app):
    page = app.open("/?text=short")
    page.get_by_role("textbox", name="Text").fill("茶" * 5000)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_test_id("stText")).to_contain_text("5000]")
    page.get_by_text("On", exact=True).click()
    expect(page.get_by_test_id("stText")).to_contain_text("True, 5, (0, 9), 5000]")
    assert "text=" not in page.url


def test_bad_link_values_are_ignored_and_named(app):
    page = app.open("/?one=zz&many=b&many=**x**&n=99&span=4..2&on=maybe&colour=red")
    expect(page.get_by_test_id("stText")).to_have_text("['a', ['b'], False, 5, (0, 9), 0]")
    for value in ("one=zz", "many=**x**", "n=99", "span=4..2", "on=maybe", "colour=red"):
        expect(page.get_by_test_id("stAlert")).to_contain_text(value)


def test_messages_show_text_as_typed(app):
    texts = [
        "**now** a -> b :red[x] <i>y</i>",
        "my_*draft*.json",
        "# a -- b <- c <-> d >= e <= f ~= g ~~h~~",
        "1. $x$ `y` &amp; \\n | [a](b) ![c](d)",
        ":smile: :material/home: :streamlit: :+1: 12:30",
        "http://example.invalid www.example.invalid me@example.invalid",
        "- item",
    ]
    page = app.open("/?" + urlencode({"view": "output", "say": texts}, doseq=True))
    messages = page.get_by_test_id("stAlert").get_by_test_id("stMarkdownContainer")
    assert messages.all_text_contents() == texts
    assert messages.locator("a, img, strong, em, code, li").count() == 0


def test_downloads(app):
    page = app.open("/?view=output")
    assert app.download("CSV").decode("utf-8-sig") == "token,n\n'=1+1,-1\n茶,2\n"
    assert app.download("PNG").startswith(b"\x89PNG")
    assert b"&lt;b&gt;x" in app.download("SVG").replace(b"&#60;", b"&lt;").replace(b"&#62;", b"&gt;")
    assert b'"showSendToCloud": false' in app.download("HTML")
    page.get_by_test_id("stDataFrame").hover()
    expect(page.get_by_label("Search")).to_be_visible()
    expect(page.get_by_label("Download as CSV")).to_have_count(1)
    expect(page.get_by_label("Download as CSV")).to_be_hidden()
