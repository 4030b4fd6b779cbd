"""A table's downloads against what Chromium shows."""

import csv
import io

import pytest

from tests.browser.driver import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("tables") / "data", "tests/browser/tables_app.py") as running:
        yield running


def rows(app, table, label="CSV"):
    return list(csv.reader(io.StringIO(app.download(label, table).decode("utf-8-sig"), newline="")))


def click_heading(app, table, x):
    grid = table.get_by_test_id("stDataFrame")
    grid.hover(position={"x": x - 2, "y": 17})  # The grid lets go of a column only under the pointer.
    app.idle()
    grid.click(position={"x": x, "y": 17})
    app.idle()


def test_the_csv_has_the_order_and_columns_on_screen_and_the_full_table_does_not_change(app):
    table = app.open("/").locator(".st-key-table-whole")
    full = rows(app, table, "Full table")
    assert full[0] == ["token", "count", "rest", "more"]
    shown = rows(app, table)
    assert shown[0] == ["Token", "Count, in all", "rest"]
    assert [row[:2] for row in shown[1:]] == [row[:2] for row in full[1:]]
    assert [row[2] for row in shown[1:]] == ["0.5", "", "-1e-9", "2"]

    click_heading(app, table, 120)
    table.get_by_role("button", name="Show/hide columns").click()
    app.page.get_by_test_id("stDataFrameColumnVisibilityMenu").get_by_text("rest").click()
    app.page.keyboard.press("Escape")
    by_count = [['a,"b"\n', "-1"], ["'-x", "2"], ["'=1+1", "3"], ["'\r茶", "4"]]
    assert rows(app, table) == [["Token", "Count, in all"], *by_count]
    assert rows(app, table, "Full table") == full


def test_a_heading_sorts_the_rows_that_are_not_shown_too(app):
    table = app.open("/").locator(".st-key-table-part")
    turns = [(["-1", "2"], "order=count"), (["4", "3"], "order=-count"), (["3", "-1"], "/")]
    for counts, link in turns * 2:
        click_heading(app, table, 120)
        assert [row[1] for row in rows(app, table)[1:]] == counts
        assert app.page.url.endswith(link)
    assert "Token & Count, in all & rest" in app.download("LaTeX", table).decode()
