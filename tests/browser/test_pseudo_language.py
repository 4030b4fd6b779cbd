"""No English is left once a language has its file.

The server runs from a copy of the tree with one more file, el.po, which is our English in Greek letters.
The user's text is in Cyrillic, so a Latin word is either a name or a string that was never translated.
"""

import io
import re
import shutil
import time
import zipfile
from string import Formatter, ascii_letters

import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from core import catalog
from tests.browser.driver import ROOT, App, Server
from tests.translation import extraction
from ui.url.keys import PAGES

GREEK = str.maketrans(ascii_letters, "αβψδεφγηιξκλμνοπϙρστθωϝχυζΑΒΨΔΕΦΓΗΙΞΚΛΜΝΟΠϘΡΣΤΘΩϜΧΥΖ")
TEXT = "Паром снова опоздал, и мы ждали 12345 минут."
LINES = "\n".join(f"{TEXT} {number}" for number in range(30))
LONG = {"timeout": 180_000}
# What each page is opened with, and its views beyond those that the link key `view` names.
SKIPPED = "".join(f"&skip={id_}" for id_, entry in catalog.tokenizers().items() if entry.current)
OPENING = {
    "Compare": f"text={TEXT}&t=llama3&t=mistral-v1&t=byt5{SKIPPED}",
    "Home": f"text={TEXT}&every=1&nonsense=1",
}
MORE = {
    "Compare": ["view=side&show=table"],
    "Compress_Rate": [
        "unit=all&every=1&cols=leaderboard:note",
        "view=languages&by=language",
        "view=languages&by=gini",
    ],
    "Vocab_Explorer": ["every=1&chart=scripts", "view=characters&set=numbers"],
    "Requests": [f'from=paste&request={{"messages":[{{"role":"user","content":"{TEXT}"}}]}}'],
}
TERMS = """Tokenloupe English FLORES CSV JSON JSONL HTML PNG SVG Markdown LaTeX Python BPE Unigram WordPiece
KB MB GB TB KiB MiB GiB TiB OpenAI Java JavaScript Go Rust MIT CC BY-SA
genai-prices tokenizers AutoTokenizer euc-kr nonsense"""
NOT_OURS = re.compile(r"“.*?”|␣\w+|https:\S+|\w+ icon")  # Quotations, tokens, addresses, icons' names.
GO = "(to) => { history.pushState({}, '', to); dispatchEvent(new PopStateEvent('popstate')); }"
# Text, attributes and all that a chart can show, but for tokens and what Streamlit says of itself.
SEEN = """() => {
  const skipped = `style, script, noscript, textarea, .main-svg, [data-title^="Download plot"],
    .tl-run, .tl-chip, .tl-decoded, .aligned-lines .source, .finding bdi, .vx-chip > bdi, .vx-characters,
    td.token, td[data-column=bytes], td[data-column=tool], .st-key-table-code-points td[data-column=name],
    [data-testid=stIconMaterial], [translate=no], [data-testid$=Logo]`;
  const attributes = ["aria-label", "title", "placeholder", "alt", "data-role"];
  const lines = [document.title];
  const words = (value, key) => typeof value === "string"
    ? /text$|^(name|x|y|hovertemplate)$/.test(key) && lines.push(value.replace(/<.*?>|%{.*?}|&\\w+;/g, " "))
    : Object.entries(value ?? {}).forEach(([inner, each]) => words(each, Array.isArray(value) ? key : inner));
  const visit = (node) => {
    if (node.nodeType === Node.TEXT_NODE) lines.push(node.data);
    if (node.matches?.(skipped)) return;
    if (node.matches?.(".js-plotly-plot")) words([node.data, { ...node.layout, template: 0 }], "");
    for (const name of attributes) lines.push(node.getAttribute?.(name));
    for (const child of (node.shadowRoot ?? node).childNodes) visit(child);
  };
  visit(document.body);
  return lines.filter(Boolean);
}"""


def in_greek(template):
    parts = []
    for text, name, spec, conversion in Formatter().parse(template):
        field = f"{{{name}{'!' + conversion if conversion else ''}:{spec}}}" if name else ""
        parts += [text.translate(GREEK), field]
    return "".join(parts)


def names():
    """List the words of the catalog's names, but for those of names that are translated."""
    translated = {text for text, _ in extraction.in_data("el")}
    found = [TERMS, *(model.name for model in catalog.models())]
    for entry in catalog.tokenizers().values():
        found += [entry.id, entry.maker, entry.format or "", "" if entry.name in translated else entry.name]
    return set(re.findall(r"[A-Za-z][\w.-]*", " ".join(found), re.ASCII)) - {"bytes", "characters"}


class Reader:
    """Collects the English that a tab shows, or is sent for a tooltip, a list or a progress bar."""

    def __init__(self, app):
        self.app, self.page, self.lines, self.english, self.names = app, app.page, [], set(), names()
        self.runs = 0
        self.page.on("websocket", lambda socket: socket.on("framereceived", self._hear))

    def _hear(self, frame):
        message = ForwardMsg.FromString(frame)
        self.runs += message.HasField("script_finished")
        element = message.delta.new_element
        for field, value in (each for _, part in element.ListFields() for each in _fields(part)):
            if field.name in ("label", "help", "placeholder", "text", "options"):
                texts = [value] if isinstance(value, str) else value
                self.lines += [text for text in texts if isinstance(text, str)]

    def read(self, *more):
        self.app.idle()
        for line in [*self.lines, *self.page.evaluate(SEEN), *more]:
            bare = NOT_OURS.sub(" ", re.sub(r":small\[\]|&nbsp;|\\", "", line))
            for word in re.findall(r"[\w./@-]*[A-Za-z][\w./@-]*\w", bare, re.ASCII):
                if word not in self.names and not re.search(r"[\d./_]", word):
                    self.english.add(f"{word}: {line[:200]}")
        self.lines.clear()

    def open(self, path):
        """Another view of the open page is reached as by Back, which is quicker than loading it anew."""
        address, before = self.app.server.url + path, self.runs
        if self.page.url.partition("?")[0] == address.partition("?")[0]:
            self.page.evaluate(GO, address)
        else:
            self.page.goto(address)
        deadline = time.monotonic() + LONG["timeout"] / 1000
        while self.runs == before:
            assert time.monotonic() < deadline, f"{path} was not drawn."
            self.page.wait_for_timeout(50)
        self.app.idle()
        expect(self.page.get_by_test_id("stProgress")).to_have_count(0, **LONG)
        self.read()

    def press(self, label):
        self.page.get_by_role("button", name=in_greek(label), exact=True).first.click()

    def wait_for(self, words):
        expect(self.page.get_by_text(in_greek(words)).first).to_be_visible(**LONG)
        self.read()

    def upload(self, key, name, data):
        file = {"name": name, "mimeType": "text/plain", "buffer": data}
        self.page.locator(f".st-key-{key} input[type=file]").set_input_files(file)


def _fields(part):
    return part.ListFields() if hasattr(part, "ListFields") else []


@pytest.fixture(scope="module")
def greek_tab(browser, tmp_path_factory):
    tree = tmp_path_factory.mktemp("tree")
    for folder in ("core", "ui", "pages", "data", ".streamlit"):
        shutil.copytree(ROOT / folder, tree / folder)
    for file in ("Home.py", "pyproject.toml"):
        shutil.copy(ROOT / file, tree)
    messages = extraction.template("el")
    for message in filter(lambda each: each.id, messages):
        forms = tuple(map(in_greek, extraction.forms(message.id)))
        message.string = forms if message.pluralizable else forms[0]
    extraction.write(messages, tree / "ui" / "locales" / "el.po")
    with Server(tree / "saved", tree / "Home.py", PYTHONPATH=tree) as server:
        page = browser.new_context(locale="el-GR", viewport={"width": 1280, "height": 900}).new_page()
        page.set_default_timeout(LONG["timeout"])
        yield Reader(App(page, server))


@pytest.fixture
def reader(greek_tab):
    greek_tab.english.clear()
    return greek_tab


@pytest.mark.parametrize("name", PAGES)
def test_every_view(name, reader):
    views = [f"view={view}" for view in re.findall(r"`(\w+)`", PAGES[name].meanings.get("view", ""))]
    for query in [*(views or [""]), *MORE.get(name, [])]:
        reader.open(f"/{'' if name == 'Home' else name}?{OPENING.get(name, '')}&{query}")
    assert not reader.english, "\n".join(reader.english)


def test_an_upload_its_report_and_an_error_from_a_worker(reader):
    reader.open("/Your_Data?t=llama3&t=byt5&t=mistral-v1")
    reader.upload("tokenizer-files", "словарь.json", b'{"model": ')
    reader.wait_for("Save or download it again.")
    reader.upload("text-files", "паром.txt", LINES.encode())
    reader.wait_for("The first documents")
    reader.press("Measure and save")
    reader.wait_for("Saved: ")
    report = reader.app.download(in_greek("Report")).decode()
    text = re.sub(r"<(script|style|svg)\b.*?</\1>|<.*?>|&\w+;", "\n", report, flags=re.DOTALL)
    reader.read(*text.splitlines(), reader.app.download("Markdown").decode())
    assert not reader.english, "\n".join(reader.english)


def test_a_built_design(reader):
    reader.open("/Design?add=200")
    reader.press("Build and check")
    reader.wait_for("Download the zip")
    files = zipfile.ZipFile(io.BytesIO(reader.app.download(in_greek("Download the zip"))))
    reader.read(*files.read("report.md").decode().replace("sentencepiece", "").splitlines())
    assert not reader.english, "\n".join(reader.english)
