"""The Design page in Chromium, on a machine with nothing in its cache."""

import csv
import io
import json
import re
import zipfile

from playwright.sync_api import expect
from transformers import AutoTokenizer

from core import load
from core.resolve.lookup import Resolver
from tests.design.material import invented
from tests.design.test_weights import EMBEDDING, TOKENS, model_in, noise, tensors_in

LONG = {"timeout": 180_000}


def test_from_the_example_and_an_upload_to_a_zip_that_auto_tokenizer_loads(start_server, visit, tmp_path):
    server = start_server(TOKENLOUPE_CACHE=tmp_path / "cache", HF_HUB_OFFLINE=1, TOKENLOUPE_SHARED=1)
    app = visit(server)
    page = app.page
    page.goto(f"{server.url}/Design?t=mistral-v1")
    answer = page.locator(".tl-answer")
    expect(answer).to_contain_text("worked example", **LONG)
    app.idle()
    advised = re.search(r"Extend mistral-v1 by ([\d,]+) tokens: it then needs ([\d.]+)%", answer.inner_text())
    [row, *_] = table(app, "design-changes")
    assert f"{-100 * float(row['change']):.1f}" == advised[2]
    assert len(table(app, "design-tokens")) == int(advised[1].replace(",", ""))
    expect(page.locator(".st-key-table-design-tokens td[data-column=id]").first).to_have_text("32000")
    expect(page.locator(".st-key-design-aligned").get_by_text("all cut alike")).to_be_visible()
    shown = app.download("CSV", page.locator(".st-key-table-design-changes")).decode()
    assert "flores/" not in shown and "-0.0%" not in shown

    expect(page.get_by_label("Or from a model")).to_have_count(0)
    lines = "\n".join(line for line in invented(1500) if "\n" not in line)
    page.locator("input[type=file]").set_input_files(
        {"name": "tale.txt", "mimeType": "text/plain", "buffer": lines.encode()}
    )
    start = page.get_by_role("button", name="See what it buys")
    expect(start).to_be_enabled()
    app.idle()
    expect(answer).to_have_count(0)
    expect(page.get_by_role("button", name="Build and check")).to_have_count(0)
    start.click()
    expect(answer).to_contain_text("for tale", **LONG)
    app.idle()
    page.get_by_label("A sentence").fill("kalo miter")
    page.keyboard.press("Enter")
    app.idle()
    app.choose("add", "200")
    expect(page.get_by_label("A sentence")).to_have_value("kalo miter")
    [promised, *_] = table(app, "design-changes")

    page.get_by_role("button", name="Build and check").click()
    expect(page.get_by_text("Extended by 200: 32,200 tokens")).to_be_visible(**LONG)
    app.idle()
    assert table(app, "design-report")[0]["tokens_after"] == promised["tokens_after"]
    zipfile.ZipFile(io.BytesIO(app.download("Download the zip"))).extractall(tmp_path / "out")
    auto, unseen = AutoTokenizer.from_pretrained(tmp_path / "out"), "kalo miter 茶山 काло sunij."
    ids = auto(unseen, add_special_tokens=False).input_ids
    assert len(auto) == 32_200 and auto.decode(ids) == unseen
    assert len(ids) < len(load("mistral-v1").encode(unseen))

    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_role("link", name="Saved. Compare it")).to_be_visible(**LONG)
    held_out = app.download("Download the held-out text").decode().split("\n")[:-1]
    counted = load("mistral-v1").encode_batch([json.loads(line)["text"] for line in held_out])
    assert sum(map(len, counted)) == int(promised["tokens_before"])

    app.choose("add", "100")
    for gone in ("Extended by 200", "Download the zip", "Saved. Compare it"):
        expect(page.get_by_text(gone)).to_have_count(0)
    other = visit(server)
    other.open("/Design")
    expect(other.page.locator(".tl-answer")).to_contain_text("worked example")


def test_the_owner_prunes_a_model_and_sees_its_size(start_server, visit, tmp_path):
    base = model_in(tmp_path / "base", {EMBEDDING: noise(TOKENS, 1000)})
    (text := tmp_path / "tale.txt").write_text("\n".join(invented(400)), "utf-8")
    app = visit(start_server(TOKENLOUPE_CACHE=tmp_path / "cache", HF_HUB_OFFLINE=1))
    page = app.page
    page.goto(f"{app.server.url}/Design?from=folder&t=byt5&make=prune&size=500")
    for label, typed in (("Or from a model", base), ("Path of a folder", text)):
        page.get_by_role("textbox", name=label).fill(str(typed), **LONG)
        page.keyboard.press("Enter")
        app.idle()
    page.get_by_role("button", name="See what it buys").click()
    expect(page.get_by_text("The model goes from 3.6 MB to 2.0 MB.")).to_be_visible(**LONG)
    expect(page.get_by_text("Held-out tokens, by vocabulary size")).to_be_visible(**LONG)
    page.get_by_role("button", name="Build and check").click()
    page.get_by_label("A new folder for the model").fill(str(tmp_path / "out"), **LONG)
    page.keyboard.press("Enter")
    app.idle()
    page.get_by_role("button", name="Write the model").click()
    expect(page.get_by_text("The model is in")).to_be_visible(**LONG)
    assert tensors_in(tmp_path / "out")[EMBEDDING].shape == (500, 1000)
    app.idle()
    assert not app.cut_off()


def test_a_cancelled_save_keeps_nothing(start_server, visit, corpus):
    corpus("cc100/en")  # Saving measures the corpora that are here, which leaves time to cancel.
    app = visit(start_server())
    page = app.page
    page.goto(f"{app.server.url}/Design?make=convert")
    page.get_by_role("button", name="Build and check").click(**LONG)
    page.get_by_role("button", name="Save", exact=True).click(**LONG)
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled. Nothing was kept.")).to_be_visible()
    expect(page.get_by_role("button", name="Download the zip")).to_be_visible()
    assert Resolver(app.server.data).saved_names() == ()


def table(app, name):
    data = app.download("Full table", app.page.locator(f".st-key-table-{name}"))
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
