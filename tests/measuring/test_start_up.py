"""What makes a small measurement quick: cached tables, a part of the vocabulary, and few imports."""

import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from core import formats
from core.formats.disk_cache import read_or_make
from core.formats.packed_ranks import PackedRanks
from core.measuring import engines, sources
from core.measuring.engines import few_ranks, patterns
from core.measuring.local import measure_source
from core.resolve.lookup import Resolver
from tests.conftest import ROOT

from .differential import ATOMS, figures
from .lookalikes import rank_file

tokens = st.lists(st.text("ab é", min_size=2, max_size=6).map(str.encode), max_size=40)


@given(tokens, st.lists(st.text("ab é!", max_size=20), min_size=1, max_size=5))
def test_few_ranks_count_as_all_of_them_do(vocabulary, documents):
    tokenizer = rank_file(vocabulary, r" ?\w+| ")  # It drops "!".
    found = figures(tokenizer, few_ranks.FewRanks(), documents)
    assert not tokenizer.is_set_up
    assert found == figures(tokenizer, None, documents)


@settings(max_examples=10)
@given(st.lists(st.lists(st.sampled_from(ATOMS), max_size=30).map("".join), min_size=1, max_size=10))
def test_few_ranks_are_chosen_from_the_normalized_text(real, documents):
    assert figures(real("qwen"), few_ranks.FewRanks(), documents) == figures(real("qwen"), None, documents)


def test_only_a_first_small_measurement_leaves_tiktoken_without_the_vocabulary():
    tokenizer, source = (
        rank_file([b"th", b"the"], patterns.LLAMA3),
        sources.from_documents("own", ["the end"]),
    )
    first = measure_source(source, [tokenizer])
    assert not tokenizer.is_set_up
    assert measure_source(source, [tokenizer]) == first
    assert tokenizer.is_set_up


@given(st.lists(st.binary(min_size=1), unique=True), st.randoms())
def test_packed_ranks_keep_gaps_and_any_order(vocabulary, random):
    ranks = dict(zip(vocabulary, random.sample(range(2**31), len(vocabulary)), strict=True))
    packed = PackedRanks.from_bytes(bytes(PackedRanks.of(ranks)))
    assert packed.unpack() == ranks
    assert list(map(packed.token, ranks.values())) == vocabulary


def test_prepared_data_is_made_again_when_its_file_is_damaged_or_gone(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_CACHE", str(tmp_path))
    path, made = tmp_path / "prepared" / "name", []

    def times_made():
        assert read_or_make("name", lambda: made.append(1) or b"data") == b"data"
        return len(made)

    assert [times_made(), times_made()] == [1, 1]
    path.write_bytes(path.read_bytes()[:-1] + b"e")
    assert [times_made(), times_made()] == [2, 2]
    path.unlink()
    path.mkdir()  # Now it can be neither read nor written.
    assert [times_made(), times_made()] == [3, 4]


def test_only_the_catalogs_tokenizers_are_cached(real, tmp_path, monkeypatch):
    located = Resolver().locate(real("p50k").name)
    monkeypatch.setenv("TOKENLOUPE_CACHE", str(tmp_path))
    own = formats.build(located.blueprint)
    assert engines.build(rank_file([b"th"], patterns.LLAMA3))
    assert not list(tmp_path.iterdir())
    for _ in ("parsed", "read back"):
        published = located.build()
        assert published.bytes_of(own.ids) == list(own.ids.values())
    assert engines.build(published)
    assert len(list((tmp_path / "prepared").iterdir())) == 2


def test_a_small_file_imports_no_heavy_library(real, tmp_path):
    (tmp_path / "small.txt").write_text("A line.\n", encoding="utf-8")
    command = [
        "-X",
        "importtime",
        "-m",
        "core.cli",
        "measure",
        tmp_path / "small.txt",
        "-t",
        real("o200k").name,
    ]
    log = subprocess.run(
        [sys.executable, *command], cwd=ROOT, capture_output=True, text=True, check=True
    ).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "tiktoken" in imported
    assert not imported & {"pandas", "duckdb", "awkward", "tokenizers", "huggingface_hub", "dask", "chardet"}
