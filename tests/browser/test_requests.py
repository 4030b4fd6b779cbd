"""The Requests page."""

import io
import json
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from core import measure, store
from tests.billing import agents

MARKUP = "<b>**x**</b>"


def cells(page, table, column):
    return page.locator(f".st-key-table-{table} tbody [data-column={column}]")


def press(app, name):
    app.page.get_by_role("button", name=name).first.click()
    app.idle()


def enter(app, label, value):
    box = app.page.get_by_role("spinbutton", name=re.compile(label))
    box.fill(value)
    box.press("Enter")
    app.idle()


def test_the_example_needs_no_network(start_server, visit, tmp_path):
    app = visit(start_server(TOKENLOUPE_CACHE=tmp_path / "cache", HF_HUB_OFFLINE=1))
    page = app.open("/Requests")
    expect(page.locator(".tl-answer")).to_contain_text(re.compile(r"mistral-nemo costs \$[\d,.]+ a month"))
    expect(cells(page, "bill", "caveats")).to_contain_text("only an example")
    expect(page.locator(".st-key-table-changes")).to_contain_text("freight_quote and sea_forecast")
    assert not app.cut_off()


def test_a_log_has_pythons_bill_and_is_saved_opened_renamed_and_deleted(app, real, tmp_path):
    assert real("o200k") and real("qwen3") and real("gemma3")
    log = agents.write(tmp_path / "agent.jsonl", agents.agent_log(faults=["system_prompt"]))
    terms = {"price": {"qwen3": 0.2}, "output_price": {"qwen3": 1}, "window": {"qwen3": 1700}}
    with pytest.warns(UserWarning):
        expected = measure(log, ["gemma3", "gpt-5", "qwen3"], chat=True, **terms).set_index("model")
    page = app.open("/Requests?from=upload&t=gemma3&t=gpt-5&t=qwen3&requests=30000&po=qwen3:1&pw=qwen3:1700")
    page.locator("input[type=file]").set_input_files(log)
    answer = page.locator(".tl-answer")
    expect(answer).to_contain_text("gpt-5 costs", timeout=90_000)
    page.get_by_text("Change the volume, prices and windows").click()
    enter(app, "Input price of qwen3", "0.2")
    press(app, "Open the first broken prefix")
    expect(page.get_by_role("dialog")).to_contain_text("agent.jsonl, line 2", timeout=60_000)
    expect(page.locator(".tl-prompt .after").last).to_contain_text(re.compile(r"^2"))
    page.keyboard.press("Escape")
    for saved in (False, True):
        monthly = expected.cost["qwen3"] * 30000 / 15
        expect(answer).to_contain_text(f"qwen3 is cheapest: ${monthly:,.2f} a month")
        expect(cells(page, "bill", "model").last).to_contain_text("gemma3")
        expect(cells(page, "bill", "caveats").last).to_contain_text("no cost or rank")
        expect(cells(page, "windows", "over_window").nth(1)).to_have_text(str(expected.over_window["qwen3"]))
        expect(cells(page, "changes", "advice").first).to_contain_text(
            "Move what changes in the system prompt"
        )
        table = pd.read_csv(io.BytesIO(app.download("Full table"))).set_index("model")
        assert list(table.cost.fillna(0)) == pytest.approx(list(expected.cost.fillna(0)))
        assert not app.cut_off()
        if not saved:
            press(app, "Save the counts")
            expect(page).to_have_url(re.compile("log=agent"))
            page.reload()
            app.idle()
    press(app, "Rename")
    page.get_by_label("New name").fill(MARKUP)
    press(app, "Save the name")
    expect(answer).to_contain_text(f"counted in {MARKUP}")
    press(app, "Delete")
    press(app, "Delete it")
    expect(page.get_by_text("Nothing is saved yet")).to_be_visible()
    assert store.read(app.server.data).chat_logs.empty


def test_a_pasted_request_is_drawn_and_enters_only_a_copied_link(app):
    page = app.open("/Requests?from=paste&t=llama3&t=claude-sonnet-4-5")
    box = page.get_by_role("textbox", name="Request")
    box.fill('{"messages": [')
    expect(page.get_by_test_id("stAlert")).to_contain_text("request.json, line 1", timeout=60_000)
    box.fill(json.dumps({"messages": [{"role": "user", "content": f"secret {MARKUP}"}]}))
    expect(page.locator(".tl-prompt .content")).to_have_text(f"secret {MARKUP}", timeout=60_000)
    expect(cells(page, "bill", "tokens").last).to_have_text("–")
    assert "secret" not in page.url
    assert "secret" in app.copy_link()
