import json

import pytest

from core import TokenloupeError, catalog, catalog_files, corpora, downloads, load, loading, store
from tests import small
from tests.hub_server import serve_hub


def test_the_catalog_is_whole():
    entries = catalog.tokenizers().values()
    assert (len(entries), sum(len(entry.models) for entry in entries), len(catalog.corpora())) == (
        73,
        77,
        239,
    )
    assert (sum(entry.on_request for entry in entries), sum(not entry.pinned for entry in entries)) == (
        25,
        19,
    )


def test_every_model_and_its_hub_id_lead_to_its_tokenizer():
    for entry in catalog.tokenizers().values():
        for name in [entry.id, *(n for model in entry.models for n in (model.name, model.hub) if n)]:
            assert catalog.find_tokenizer(name.upper().replace("-", "_")) is entry, name


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(TokenloupeError, match="Did you mean llama3"):
        load("lama3")


def test_a_warning_travels_with_the_tokenizer(real):
    assert "Not valid for Claude 3" in real("claude-legacy").notes[0]


@pytest.mark.parametrize(
    ("name", "documents"),
    [
        ("code/rust", 164),
        ("math/gsm8k", 1319),
        ("chat/mt-bench", 160),
        ("data/csv", 1),
        ("flores/nld_Latn", 1012),
    ],
)
def test_corpora_have_their_published_sizes(name, documents, corpus):
    assert len(corpus(name)) == documents


def test_cutting_rules():
    assert corpora.cut("a\n\nb\u2028c\0\n".encode(), "lines, blank ones kept") == ["a", "", "b\u2028c\0"]
    assert corpora.cut(b'{"q": "1", "a": "2"}\n', "JSONL: q + newline + a") == ["1\n2"]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """An empty cache, and a Hub on loopback."""
    with serve_hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("TOKENLOUPE_CACHE", str(tmp_path / "cache"))
        yield server


def test_an_unpinned_entry_records_what_it_took_and_keeps_to_it(hub, tmp_path):
    theirs, entry = small.train(tmp_path / "tokenizer.json"), catalog.tokenizers()["bloom"]
    commit = hub.add(
        entry.hub, {"tokenizer.json": (tmp_path / "tokenizer.json").read_bytes(), "model.bin": b"0"}
    )
    assert not catalog_files.is_here(entry)
    first = loading.from_catalog(entry)
    tokenizer = loading.build(first, keep=False)
    assert tokenizer.encode("the ferry") == theirs.encode("the ferry").ids
    assert (first.revision, "Unpinned" in tokenizer.notes[0]) == (commit, True)
    assert not any("model.bin" in path for path, _ in hub.requests)
    hub.requests.clear()
    assert (loading.from_catalog(entry), hub.requests) == (first, [])


@pytest.fixture(scope="module")
def weather(corpus):
    return corpus("data/csv")


def test_build_adds_an_unmeasured_entry_and_goes_on_past_a_changed_file(weather, hub, tmp_path, cli):
    downloads.keep(weather[0].encode())
    theirs, entries = small.train(tmp_path / "t.json"), catalog.tokenizers()
    files = {"tokenizer.json": (tmp_path / "t.json").read_bytes()}
    commit = hub.add(entries["bloom"].hub, files)
    hub.add(entries["qwen3"].hub, files, commit=entries["qwen3"].revision)
    done = cli(
        "build",
        "-t",
        "qwen3",
        "-t",
        "bloom",
        "-c",
        "data/csv",
        "--output",
        tmp_path / "store.duckdb",
        "--format",
        "json",
    )
    assert done.returncode == 2, done.stderr
    assert json.loads(done.stdout)[0]["measured"] == 1
    assert "qwen3" in done.stderr and "Traceback" not in done.stderr
    snapshot = store.read(tmp_path)
    row = snapshot.tokenizers.set_index("tokenizer").loc["bloom"]
    assert (row.measured, row.pinned, row.revision) == (True, False, commit)
    assert list(snapshot.compression.query("tokenizer == 'bloom'").tokens) == [small.count(theirs, weather)]


def test_any_hub_id_loads(hub, tmp_path):
    hub.add(
        "acme/letters",
        {"vocab.txt": b"[UNK]\na\n##b\n", "tokenizer_config.json": b'{"do_lower_case": false}'},
    )
    assert load("acme/letters").encode("ab A") == [1, 2, 0]


def test_fetch_reports_each_file(hub, cli):
    hub.fault = 404
    done = cli("fetch", "-t", "llama3", "-t", "bloom", "--format", "json")
    assert [row["status"] for row in json.loads(done.stdout)] == ["ready", "failed"]
    assert (done.returncode, "bloom" in done.stderr) == (2, True)


def test_a_mistyped_hub_id_gets_the_nearest(hub):
    with pytest.raises(TokenloupeError, match="Did you mean google-bert/bert-base-cased"):
        load("google-bert/bert-base-casde")
