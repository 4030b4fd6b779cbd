"""Use an installed Tokenloupe as its user would. Run by .ci/installs.

Usage: python -m tests.installed ENVIRONMENT [NAME=VALUE...]
"""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import psutil
import tokenizers
from playwright.sync_api import expect, sync_playwright

from core import catalog, formats
from core.catalog import downloads
from tests import samples
from tests.browser.driver import QUICK_FLAGS, ROOT, TIMEOUT_MS, App, chromium
from tests.hub_server import serve_hub

LINES = ["Het café is één dag dicht.", "tea 茶", "The river ends in the sea."]


class Install:
    def __init__(self, prefix, scratch, variables):
        self.bin, self.folder, self.data = prefix / "bin", scratch / "work", scratch / "data"
        self.folder.mkdir()
        (self.package,) = prefix.glob("lib/python*/site-packages/tokenloupe")
        self.env = os.environ | variables | {"TOKENLOUPE_DATA": str(self.data)}
        self.env.pop("PYTHONPATH", None)

    def run(self, program, *arguments, stdin=b""):
        command = [self.bin / program, *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, input=stdin, capture_output=True, timeout=300
        )
        assert done.returncode == 0, f"{arguments}: {done.stderr.decode(errors='replace')}"
        return done.stdout

    def rows(self, *arguments, stdin=b""):
        return json.loads(self.run("tokenloupe", *arguments, "--format", "json", stdin=stdin))

    def measured(self):
        return {row["tokenizer"] for row in self.rows("list") if row["measured"]}

    def contents(self):
        """Every path in the package with its hash, apart from Python's own bytecode."""
        paths = (path for path in self.package.rglob("*") if "__pycache__" not in path.parts)
        return {path: path.is_file() and hashlib.sha256(path.read_bytes()).digest() for path in paths}


def gpt2_file():
    entry = catalog.tokenizers()["gpt2"]
    return downloads.fetch_hub(
        entry.hub, entry.file, revision=entry.revision, sha256=entry.sha256, what="gpt2"
    )


def check_commands(install):
    assert "gpt2" in install.measured(), "the shipped store is missing"
    (install.folder / "mine.txt").write_text("\n".join(LINES), encoding="utf-8")
    (row,) = install.rows("measure", "mine.txt", "-t", "gpt2")
    gpt2 = tokenizers.Tokenizer.from_file(str(gpt2_file()))
    assert row["tokens"] == sum(len(gpt2.encode(line).ids) for line in LINES), row

    assert b"gpt2" in install.run("tokenloupe", "measure", "mine.txt", "-t", "gpt2", "-t", "llama3")
    tokenize, text = ("tokenize", "-", "-t", "gpt2"), LINES[1].encode()
    assert b"gpt2" in install.run("tokenloupe", *tokenize, stdin=text)
    assert install.rows(*tokenize, stdin=text)[0]["ids"] == gpt2.encode(LINES[1]).ids
    assert install.rows("vocab", "gpt2")[0]["vocab_size"] == gpt2.get_vocab_size()
    script = "from tokenloupe.core import load, measure; import sys; assert 'core' not in sys.modules"
    install.run("python", "-c", script)


def check_formats(install):
    """Every format, reader and chat encoder gives what it does on the versions that the tests use."""
    folder = install.folder.parent
    samples.write_tokenizers(folder / "tokenizers")
    samples.write_texts(folder / "texts")
    probe = [
        shutil.copy(ROOT / "tests" / "probe.py", folder),
        folder,
        *samples.write_log(folder / "log.jsonl"),
    ]
    found = json.loads(install.run("python", *probe))
    expected = json.loads(subprocess.check_output([sys.executable, "-Wignore", *probe], timeout=300))
    assert found == expected, {
        name: (found[name], right) for name, right in expected.items() if found[name] != right
    }
    assert {each[0] for each in found.values() if isinstance(each, list)} == set(formats.FORMATS)
    size = len("".join(samples.DOCUMENTS).encode())
    assert all(tokens == size for name, tokens in found.items() if name.startswith("sample.")), found


def check_build(install):
    """Add a tokenizer that the shipped store lacks. A Hub on loopback stands in for its maker."""
    entry = next(entry for entry in catalog.tokenizers().values() if entry.hub and not entry.sha256)
    corpus, cache = catalog.corpora()["flores/nld_Latn"], install.folder.parent / "cache"
    (cache / "files").mkdir(parents=True)
    assert downloads.find_cached(corpus.sha256), f"needs `tokenloupe fetch -c {corpus.id}`"
    shutil.copy(downloads.find_cached(corpus.sha256), cache / "files")
    assert entry.id not in install.measured()
    with serve_hub() as hub:
        hub.add(entry.hub, {"tokenizer.json": gpt2_file().read_bytes()})
        install.env |= {"HF_ENDPOINT": hub.url, "TOKENLOUPE_CACHE": str(cache)}
        install.run("tokenloupe", "build", "-t", entry.id, "-c", corpus.id)
    assert list(install.data.rglob("*.duckdb")), "build wrote nothing to the user's data"
    assert {entry.id, "gpt2"} <= install.measured()


@contextmanager
def served(install):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url, log = f"http://127.0.0.1:{port}", install.folder.parent / "app.log"
    command = [install.bin / "tokenloupe", "app", f"--server.port={port}", "--server.headless=true"]
    with log.open("wb") as output:
        process = psutil.Popen(command, cwd=install.folder, env=install.env, stdout=output, stderr=output)
    server = SimpleNamespace(
        url=url, data=install.data, output=lambda: log.read_text(encoding="utf-8", errors="replace")
    )
    try:
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        while not is_up(url):
            assert process.poll() is None and time.monotonic() < deadline, server.output()
            time.sleep(0.2)
        yield server
    finally:
        if process.poll() is None:
            for each in [*process.children(recursive=True), process]:
                each.kill()


def is_up(url):
    try:
        return httpx.get(f"{url}/_stcore/health", trust_env=False).is_success
    except httpx.HTTPError:
        return False


def check_pages(install):
    paths = ["", *(page.stem.partition("_")[2] for page in sorted(ROOT.glob("pages/[0-9]*.py")))]
    with served(install) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium(), args=QUICK_FLAGS)
        app, titles = App(browser.new_page(viewport={"width": 1440, "height": 900}), server), set()
        app.page.set_default_timeout(TIMEOUT_MS)
        for path in paths:
            page = app.open(f"/{path}")
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0)
            titles.add(page.locator("h1").inner_text())
            if path == "Compress_Rate":
                expect(page.locator(".stPlotlyChart .main-svg").first).to_be_visible()
        # Streamlit answers an unknown path with the home page.
        assert len(titles) == len(paths) > 1, titles
        assert page.evaluate("getComputedStyle(document.documentElement).fontSize") == "15px", "no theme"
        assert "Traceback" not in server.output(), server.output()


def main(prefix, *variables):
    with tempfile.TemporaryDirectory() as scratch:
        install = Install(Path(prefix), Path(scratch), dict(each.split("=") for each in variables))
        before = install.contents()
        for check in (check_commands, check_formats, check_pages, check_build):
            check(install)
            assert install.contents() == before, f"{check.__name__} wrote inside the package"
            print(f"  {check.__name__} passed", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
