import time

import pytest
from playwright.sync_api import expect

from core import store
from tests import small


def upload(app, key, path):
    app.page.locator(f".st-key-{key} input[type=file]").set_input_files(path)
    app.idle()


def press(app, name):
    app.page.get_by_role("button", name=name, exact=True).first.click()
    app.idle()


def save_as(app, kind, name):
    box = app.page.get_by_label(f"Name of the {kind}")
    box.fill(name)
    box.press("Enter")
    app.idle()
    press(app, "Measure and save" if kind == "corpus" else "Save and measure")


def saved(app, name):
    expect(app.page.get_by_role("heading", name=f"Saved: {name}")).to_be_visible(timeout=90_000)
    app.idle()


@pytest.fixture
def tickets(tmp_path):
    rows = "".join(f"{number};{line}\r\n" for number, line in enumerate(small.LINES))
    (tmp_path / "tickets.csv").write_bytes(f"Export;\r\nid;Body\r\n{rows}".encode("cp1252"))
    return tmp_path / "tickets.csv"


def test_upload_measure_restart_report_rename_delete(start_server, visit, tickets, tmp_path, corpus):
    theirs, weather = small.train(tmp_path / "tokenizer.json"), corpus("data/csv")
    app = visit(start_server())
    page = app.open("/Your_Data?on=other&t=byt5")
    upload(app, "tokenizer-files", tmp_path / "tokenizer.json")
    save_as(app, "tokenizer", "my_*draft*")
    saved(app, "my_*draft*")
    upload(app, "text-files", tickets)
    app.choose("t", "my_*draft* · yours")
    save_as(app, "corpus", "tickets")
    saved(app, "tickets")

    app.server.restart()
    app.open("/Compress_Rate?c=tickets")
    table = app.download("↓ CSV").decode("utf-8-sig")
    assert any("my_*draft*" in line and f",{small.count(theirs)}," in line for line in table.splitlines())
    app.open("/Compress_Rate?c=data/csv")
    table = app.download("↓ CSV").decode("utf-8-sig")
    assert any(
        "my_*draft*" in line and f",{small.count(theirs, weather)}," in line for line in table.splitlines()
    )
    app.open("/Compress_Rate?view=mix&c=tickets")
    report = app.download("Report").decode()
    assert [word in report for word in ("my_*draft*", "tickets", "ferry to island")] == [True, True, False]

    app.open("/Your_Data?from=paste&t=byt5")
    page.get_by_role("textbox", name="Text", exact=True).fill("Something else")
    page.keyboard.press("Control+Enter")
    app.idle()
    save_as(app, "corpus", "tickets")
    press(app, "Keep the old one")
    press(app, "Rename")
    page.get_by_label("New name").fill("ferry tickets")
    press(app, "Save the name")
    press(app, "Delete")
    press(app, "Keep it")
    own = store.read(app.server.data).corpora.query("mine")
    assert (list(own.corpus), list(own.documents)) == (["ferry tickets"], [len(small.LINES)])
    press(app, "Delete")
    press(app, "Delete it")
    assert store.read(app.server.data).corpora.query("mine").empty


def test_a_folder_can_be_measured_and_cancelled(start_server, visit, tmp_path):
    (tmp_path / "logs").mkdir()
    for number in range(20):
        small.write_lines(tmp_path / "logs" / f"{number}.txt", small.LINES * 1000)
    app = visit(start_server())
    page = app.open("/Your_Data?from=folder&t=mistral-v1&t=ascii-chars")
    page.get_by_label("Path of a folder").fill(str(tmp_path / "logs"))
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Measure and save").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled.")).to_be_visible(timeout=60_000)
    assert store.read(app.server.data).corpora.query("mine").empty


def test_shared_mode_keeps_visitors_apart_and_off_the_server(start_server, visit, tickets, tmp_path):
    (tmp_path / "temp").mkdir()
    server = start_server(TOKENLOUPE_SHARED="1", TMPDIR=tmp_path / "temp")
    small.train(tmp_path / "tokenizer.json")
    first, second = visit(server), visit(server)
    first.open("/Your_Data?on=&t=byt5")
    upload(first, "tokenizer-files", tmp_path / "tokenizer.json")
    save_as(first, "tokenizer", "secret")
    saved(first, "secret")
    upload(first, "text-files", tickets)
    save_as(first, "corpus", "private")
    saved(first, "private")
    first.page.get_by_role("link", name="Open in the leaderboard").click()
    first.idle()
    assert f",{len(''.join(small.LINES).encode())}," in first.download("↓ CSV").decode()

    page = second.open("/Your_Data?from=folder&tokenizer_from=hub")
    expect(page.get_by_text("Ignored in this link")).to_contain_text("from=folder")
    assert not page.get_by_label("Path of a folder").count() + page.get_by_label("Hub id").count()
    assert "private" not in page.inner_text("body")
    for link, value in [
        ("/Compress_Rate?c=", "private"),
        ("/Compare?t=", "secret"),
        ("/Compare?t=", tmp_path / "tokenizer.json"),
    ]:
        expect(second.open(f"{link}{value}").get_by_text("Ignored in this link")).to_be_visible()
    assert not server.data.exists()

    def kept():
        return list((tmp_path / "temp").glob("tokenloupe-visitors-*/*"))

    assert len(kept()) == 1
    first.page.close()
    deadline = time.monotonic() + 30
    while kept() and time.monotonic() < deadline:
        time.sleep(0.2)
    assert not kept()
