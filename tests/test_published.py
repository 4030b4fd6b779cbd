"""Other people's figures, recomputed from the files, and found again in the shipped store.

cc100_compression.csv is from xu-song's tokenizer-arena, and flores_lengths.csv from Petrov et al.
2023, arXiv 2305.15425.
"""

import csv
from pathlib import Path

import duckdb
import pytest

from core import catalog, measure, paths
from core.catalog import corpus_files, downloads, entries


def published(name):
    with open(Path(__file__).parent / "published" / name, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


CC100 = published("cc100_compression.csv")
FLORES = published("flores_lengths.csv")
CHECK_FILES = entries.read_rows("check_files.csv")
SEPARATOR = "\n__ggml_vocab_test__\n"
COUNTS = ["documents", "bytes", "chars", "tokens", "exact_documents", "lost_share", "fidelity"]


@pytest.fixture(scope="module")
def shipped():
    with duckdb.connect() as db:
        db.execute(f"ATTACH '{paths.SHIPPED_STORE}' AS shipped (READ_ONLY); USE shipped")
        yield db


def stored(db, tokenizer, corpus):
    query = "FROM compression WHERE tokenizer = ? AND corpus = ?"
    return db.execute(query, [tokenizer, corpus]).df().iloc[0]


@pytest.mark.parametrize("row", CC100, ids=lambda row: f"{row['model']}-{row['corpus']}")
def test_cc100(row, real, corpus, shipped):
    real(row["tokenizer"])
    corpus(row["corpus"])
    found = measure(row["corpus"], row["model"]).iloc[0]
    assert found.tokenizer == row["tokenizer"]
    tokens = found.tokens + found.documents * int(row["bos_eos_counted"])
    gib, tib = found.bytes / 2**30 / (tokens / 1e9), found.bytes / 2**40 / (tokens / 1e12)
    units = {
        "g_bytes/b_tokens": gib,
        "b_tokens/g_bytes": 1 / gib,
        "t_bytes/t_tokens": tib,
        "t_tokens/t_bytes": 1 / tib,
        "n_chars/n_tokens": found.chars / tokens,
    }
    assert {unit: round(value, 2) for unit, value in units.items()} == {
        unit: float(row[unit]) for unit in units
    }
    assert list(stored(shipped, row["tokenizer"], row["corpus"])[COUNTS]) == list(found[COUNTS])


@pytest.mark.parametrize("row", FLORES, ids=lambda row: f"{row['tokenizer']}-{row['corpus']}")
def test_flores_joined_as_in_the_paper(row, real, corpus):
    corpus(row["corpus"])
    assert {"name": f"{row['corpus']}.dev", "url": row["dev_url"], "sha256": row["dev_sha256"]} in CHECK_FILES
    dev = downloads.find_cached(row["dev_sha256"]) or pytest.skip("needs `tokenloupe fetch --measured`")
    lines = [*dev.read_bytes().decode().split("\n"), *corpus_files.fetch(row["corpus"]).decode().split("\n")]
    assert len(real(row["tokenizer"]).encode(" ".join(lines))) == int(row["tokens"])


def test_the_shipped_store_is_whole_and_small(shipped):
    def one(query):
        return shipped.execute(query).fetchall()[0]

    listed, corpora = catalog.tokenizers().values(), len(catalog.corpora())
    measured = sum(not entry.on_request for entry in listed)
    assert one("SELECT count(DISTINCT tokenizer), count(DISTINCT corpus), count(*) FROM compression") == (
        measured,
        corpora,
        measured * corpora,
    )
    assert one("SELECT count(*), count(*) FILTER (measured), sum(len(models)) FROM tokenizers") == (
        len(listed),
        measured,
        sum(len(entry.models) for entry in listed),
    )
    assert one("SELECT (SELECT count(*) FROM vocab_stats), (SELECT count(*) FROM overlap)") == (
        measured,
        measured**2,
    )
    assert one("SELECT count(*) FROM compression WHERE list_sum(block_tokens) != tokens") == (0,)
    assert one("SELECT tags['storage_version'] FROM duckdb_databases() WHERE database_name = 'shipped'") == (
        "v1.0.0+",
    )
    assert paths.SHIPPED_STORE.stat().st_size < 10_000_000


def test_the_shipped_store_is_of_the_files_in_the_catalog(shipped):
    for name, sha256 in shipped.execute("SELECT DISTINCT corpus, corpus_sha256 FROM compression").fetchall():
        assert catalog.corpora()[name].sha256 == sha256
    for name, sha256 in shipped.execute(
        "SELECT DISTINCT tokenizer, tokenizer_sha256 FROM compression"
    ).fetchall():
        assert catalog.tokenizers()[name].sha256 in (sha256, None)


@pytest.mark.parametrize(
    ("tokenizer", "name", "lost"),
    [("bert-uncased", "flores/yor_Latn", 0.26), ("xlm-roberta", "code/python", 0.04)],
)
def test_a_normalizer_that_strips_text_loses(tokenizer, name, lost, shipped, real, corpus):
    corpus(name)
    for row in (stored(shipped, tokenizer, name), measure(name, real(tokenizer)).iloc[0]):
        assert (round(row.lost_share, 2), row.fidelity) == (lost, "loses")


def test_chinese_is_cut_at_newlines_only(shipped):
    row = stored(shipped, "t5", "cc100/zh-Hans")
    assert (row.documents, row.bytes, row.chars, row.fidelity) == (10_000, 2_633_047, 927_311, "loses")


def test_fertility_is_null_without_spaces(shipped):
    query = (
        "SELECT corpus FROM compression WHERE tokenizer = 'gpt2' AND corpus LIKE 'cc100/%' AND "
        "fertility IS NULL"
    )
    assert {name for (name,) in shipped.execute(query).fetchall()} == {
        f"cc100/{c}" for c in ("zh-Hans", "zh-Hant", "ja", "th")
    }


def test_chatglm_counts_with_its_whitespace_tokens(real, corpus):
    corpus("code/python")
    row = measure("code/python", real("chatglm")).iloc[0]
    assert (row.tokens, row.fidelity) == (36_070, "exact")


@pytest.mark.parametrize(("name", "figure"), [("cc100/en", 3.85), ("cc100/zh-Hans", 4.05)])
def test_deepseek_llm_gives_tokenizer_arenas_figures(name, figure, real, corpus):
    corpus(name)
    tokenizer = real("deepseek-llm-7b-base")
    row = measure(name, "deepseek-llm-7b-base").iloc[0]
    tokens = row.tokens + row.documents * tokenizer.bos_eos
    assert round(row.bytes / 2**30 / (tokens / 1e9), 2) == figure


@pytest.mark.parametrize("name", ["gemma4", "phi-3", "command-r", "deepseek-llm-7b-base"])
def test_ids_are_those_that_llama_cpp_publishes(name, real):
    hashes = {row["name"]: row["sha256"] for row in CHECK_FILES}
    files = [downloads.find_cached(hashes[f"llama.cpp/{name}.{kind}"]) for kind in ("inp", "out")]
    if None in files:
        pytest.skip("needs `tokenloupe fetch --measured`")
    texts, ids = (file.read_bytes().decode() for file in files)
    expected = [list(map(int, line.split())) for line in ids.splitlines()]
    assert len(expected) > 40
    assert real(name).encode_batch(texts.removesuffix(SEPARATOR).split(SEPARATOR)) == expected
