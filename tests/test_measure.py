"""What `measure` reports beyond totals: lengths, windows, prices and each document, from any source."""

import gc
import json
import os
import shutil
import sys
import weakref

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from core import TokenloupeError, TokenloupeWarning, measure, store
from core.catalog.tokenizer_files import TokenizerFiles
from core.jobs import counting
from core.measuring.sources import Corpus
from core.resolve import cache
from core.text.lengths import Lengths
from tests import small

LINES = [" ".join([line] * (n * n % 11 + 1)) for n, line in enumerate(small.LINES)]
PERCENTILES = ["p50_tokens", "p95_tokens", "p99_tokens", "max_tokens"]
READERS = {
    "csv": pd.read_csv,
    "jsonl": lambda path: pd.read_json(path, lines=True),
    "parquet": pd.read_parquet,
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The path of a tokenizer, and its library's count for each of LINES."""
    path = tmp_path_factory.mktemp("trained") / "tokenizer.json"
    return path, [len(encoding.ids) for encoding in small.train(path).encode_batch(LINES)]


@pytest.fixture
def text(tmp_path):
    return small.write_lines(tmp_path / "text.txt", LINES)


def nearest_ranks(lengths):
    return [sorted(lengths)[-(-percent * len(lengths) // 100) - 1] for percent in (50, 95, 99, 100)]


@given(st.lists(st.lists(st.integers(0, 300)), min_size=1).filter(any), st.integers(1, 300))
def test_lengths_are_exact_however_the_documents_arrive(batches, window):
    total, every = Lengths(), [length for batch in batches for length in batch]
    for batch in batches:
        part = Lengths()
        part.add(np.array(batch, np.int64))
        total.append(part)
    columns = total.columns()
    assert [columns[name] for name in PERCENTILES] == nearest_ranks(every)
    assert columns["p50_tokens"] == np.percentile(every, 50, method="inverted_cdf")
    cut = [length - window for length in every if length > window]
    assert Lengths.from_row(columns).overflow(window) == {"over_window": len(cut), "tokens_over": sum(cut)}


def test_lengths_window_and_cost_agree_with_the_library(trained, text):
    path, lengths = trained
    window = sorted(lengths)[25]  # One that exactly fits is not over.
    own, other = measure(text, [path, "byt5"], unit="line", window=window, price={path: 2.5}).to_dict(
        "records"
    )
    assert [own[name] for name in PERCENTILES] == nearest_ranks(lengths)
    assert own["over_window"] == sum(length > window for length in lengths)
    assert own["tokens_over"] == sum(max(length - window, 0) for length in lengths)
    assert own["cost"] == pytest.approx(sum(lengths) * 2.5e-6)
    assert pd.isna(other["cost"])


def test_the_command_takes_a_window_and_a_price_for_each_name(cli, text):
    terms = (
        "--unit",
        "line",
        "--no-bos-eos",
        "--window",
        10**6,
        "--window",
        "ASCII chars=1",
        "--price",
        "byt5_small=2",
    )
    done = cli("measure", text, "-t", "byt5_small", "-t", "ascii-chars", *terms, "--format", "json")
    byt5, letters = json.loads(done.stdout)
    assert (byt5["over_window"], letters["over_window"]) == (0, len(LINES))
    assert (byt5["cost"], letters["cost"]) == (len("".join(LINES).encode()) * 2 / 1e6, None)
    assert (byt5["model"], byt5["tokenizer"]) == ("byt5_small", "byt5")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 0}, "whole number"),
        ({"window": 1.5}, "whole number"),
        ({"price": float("nan")}, "price of a million"),
        ({"price": {"gpt2": 1}}, "'gpt2', which is not measured"),
        ({"window": 5}, "Add --unit document"),
        ({"engine": "quick"}, "Choose auto or reference"),
        ({"special": True, "save": "a"}, "Leave out --special or --save"),
        ({"window": 5, "sample": 0.5}, "--window needs every document"),
        ({"per_document": "a.csv", "sample": 0.5}, "--per-document needs every document"),
        ({"per_document": "a.xlsx"}, r"\.csv, \.jsonl or \.parquet"),
        ({"per_document": "no/such/folder/a.csv"}, "Can't write"),
        ({"sample": 0.5, "seed": 0.5}, "whole number"),
    ],
)
def test_a_mistake_is_named(text, options, message):
    with pytest.raises(TokenloupeError, match=message):
        measure(text, ["byt5", "byt5_small"], **options)


def test_a_sample_gives_no_lengths_and_says_why(text):
    frame = measure(text, "byt5", sample=0.5, seed=np.int64(3))
    assert frame[[*PERCENTILES, "fidelity"]].isna().all(axis=None)
    assert any("lengths are left empty" in note for note in frame.attrs["notes"])


@pytest.mark.parametrize("suffix", READERS)
def test_each_document_has_its_file_line_and_counts(trained, tmp_path, monkeypatch, suffix):
    path, lengths = trained
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    small.write_lines(tmp_path / "in" / "a.txt", [LINES[0], "", *LINES[1:30]])
    small.write_lines(tmp_path / "in" / "b.txt", LINES[30:])
    totals = measure("in", [path, "byt5"], unit="line", per_document=f"out.{suffix}")
    rows = READERS[suffix](f"out.{suffix}")
    assert list(rows.tokenizer) == [str(path), "byt5"] * len(LINES)
    own = rows[::2]
    places = [("a.txt", line) for line in (1, *range(3, 32))] + [("b.txt", line) for line in range(1, 11)]
    assert list(zip(own.file.map(os.path.basename), own.line, strict=True)) == places
    assert (list(own.tokens), list(own.chars)) == (lengths, list(map(len, LINES)))
    assert list(rows[1::2].tokens) == list(own.bytes) == [len(line.encode()) for line in LINES]
    assert totals.equals(measure("in", [path, "byt5"], unit="line"))


def test_a_name_is_no_formula_in_the_csv(tmp_path):
    measure(Corpus(["tea"], name="=1+1"), "byt5", per_document=tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").corpus.item() == "'=1+1"


def test_the_documents_file_replaces_neither_a_source_nor_itself_in_a_failed_run(tmp_path):
    source, output = tmp_path / "a.jsonl", tmp_path / "out.jsonl"
    source.write_text('{"text": "a b"}\n' * 9000 + "{oops\n")
    output.write_text("earlier")
    with pytest.raises(TokenloupeError, match="among the files to measure"):
        measure(source, "byt5", per_document=source)
    with pytest.raises(TokenloupeError, match="line 9001"):
        measure(source, "byt5", per_document=output)
    assert (sorted(tmp_path.iterdir()), output.read_text()) == ([source, output], "earlier")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize("documents", [1, 5000])
def test_a_full_disk_gives_one_message(tmp_path, suffix, documents):
    (output := tmp_path / f"out.{suffix}").symlink_to("/dev/full")
    with pytest.raises(TokenloupeError, match=r"Can't write .*No space left"):
        measure(Corpus(["tea"] * documents), "byt5", per_document=output)


def test_text_in_memory_and_a_librarys_object_count_as_files_do(trained, text):
    path, lengths = trained
    tables = [pd.DataFrame({"id": 1, "body": LINES}), pa.table({"body": LINES})]
    counted = [
        *measure(tables, Tokenizer.from_file(str(path)), column="body").tokens,
        *measure([Corpus(iter(LINES), name="lines"), text], path).tokens,
    ]
    assert counted == [sum(lengths)] * 4
    with pytest.raises(TokenloupeError, match="Corpus"):
        measure(pd.Series(LINES), "byt5")


def test_each_file_and_each_matching_corpus_gets_a_row(tmp_path, corpus, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small.write_lines(tmp_path / "a.txt", ["one"])
    small.write_lines(tmp_path / "b.txt", ["three"])
    frame = measure(tmp_path, "byt5", each=True)
    assert dict(zip(frame.corpus.map(os.path.basename), frame.tokens, strict=True)) == {
        "a.txt": 3,
        "b.txt": 5,
    }
    assert [corpus(name) for name in ("data/csv", "data/json")]
    assert {"data/csv", "data/json"} <= set(measure("data/*", "byt5").corpus)


def test_tokenizers_take_turns_on_a_small_text_and_leave_memory(tmp_path, text, monkeypatch):
    paths = [tmp_path / f"{size}.json" for size in range(260, 270)]
    expected = [small.count(small.train(path, int(path.stem)), LINES) for path in paths]
    alive, most, build = weakref.WeakSet(), [], cache.build

    def watched(*arguments, **options):
        gc.collect()
        alive.add(tokenizer := build(*arguments, **options))
        most.append(len(alive))
        return tokenizer

    monkeypatch.setattr(cache, "build", watched)
    assert list(measure(text, paths).tokens) == expected
    assert len(most) == len(paths)
    assert max(most) < 2 * counting.TOKENIZERS_AT_ONCE


def test_garbling_is_counted_saved_and_shown_with_an_example(tmp_path):
    theirs = small.train(tmp_path / "t.json")
    theirs.add_tokens(["ëïéöü"])
    theirs.save(str(tmp_path / "t.json"))
    assert theirs.decode(theirs.encode("ëïéöü").ids) == "\ufffd" * 5
    frame = measure(Corpus(["a ëïéöü", "plain"]), tmp_path / "t.json", save="accents")
    assert frame[["garbled_documents", "fidelity", "lost_share"]].to_numpy().tolist() == [[1, "rewrites", 0]]
    assert any("garbles 1 of 2 documents" in note and "ü" in note for note in frame.attrs["notes"])
    [saved] = store.read().compression.query("corpus == 'accents'").itertuples()
    assert (saved.garbled_documents, set(saved.garbled_example)) == (1, set("ëïéöü"))


def test_saved_lengths_give_any_windows_overflow(trained, text):
    path, lengths = trained
    measure(text, path, save="text")
    [row] = store.read().compression.query("corpus == 'text'").to_dict("records")
    assert Lengths.from_row(row).overflow(100)["over_window"] == sum(length > 100 for length in lengths)


def test_each_name_typed_gets_its_row_and_its_own_price(text, tmp_path):
    prices = {"byt5": 1, "byt5_small": 2}
    frame = measure(text, [*prices, "byt5"], price=prices, per_document=tmp_path / "out.csv")
    assert frame[["model", "tokenizer", "price"]].to_numpy().tolist() == [
        ["byt5", "byt5", 1],
        ["byt5_small", "byt5", 2],
    ]
    assert pd.read_csv(tmp_path / "out.csv").groupby("model").tokens.sum().tolist() == frame.tokens.tolist()


def test_a_window_holds_what_the_model_receives(real, tmp_path):
    theirs = Tokenizer.from_str(real("bert-cased").blueprint.data.decode())
    chunks = ["rain " * 510, "rain " * 511]
    received = [len(each.ids) for each in theirs.encode_batch(chunks)]
    assert received == [512, 513]

    def row(**options):
        frame = measure(Corpus(chunks), "bert-cased", window=512, price=1e6, **options)
        return frame[["tokens", "cost", "max_tokens", "over_window", "tokens_over"]].iloc[0].tolist()

    assert row(save="chunks", per_document=tmp_path / "out.csv") == [1021, 1021, 513, 1, 1]
    assert pd.read_csv(tmp_path / "out.csv")[["tokens", "length"]].to_numpy().tolist() == [
        [510, 512],
        [511, 513],
    ]
    assert row(bos_eos=False) == [1021, 1021, 511, 0, 0]
    assert row(bos_eos=True, save="chunks") == [1025, 1025, 513, 1, 1]
    assert store.read().compression.query("mine")[["tokens", "max_tokens"]].iloc[0].tolist() == [1021, 511]


def test_templated_text_is_read_with_its_special_tokens_and_gets_no_second_bos(real):
    text = "<|begin_of_text|><|start_header_id|>user<|end_header_id|>\n\nHello<|eot_id|>"
    expected = len(real("llama3").encode(text, special=True))
    [row] = measure(Corpus([text, text * 12_000]), "llama3", special=True, window=expected).itertuples()
    assert (expected, row.tokens, row.over_window, row.fidelity) == (7, expected * 12_001, 1, "exact")


def test_a_window_stops_where_a_models_bos_and_eos_are_unknown():
    with pytest.raises(TokenloupeError, match="--no-bos-eos"):
        measure(Corpus(["tea"]), "davinci", window=5)


def test_the_documents_file_is_never_standard_input_and_keeps_its_mode(cli, tmp_path):
    (file := tmp_path / "s.jsonl").write_text('{"text": "tea"}\n')
    with file.open() as given:
        done = cli("measure", "-", "-t", "byt5", "--per-document", file, stdin=given)
    assert (done.returncode, file.read_text()) == (2, '{"text": "tea"}\n')
    file.chmod(0o600)
    (tmp_path / ".s.jsonl.4194999.tmp").write_text("left by a killed run")
    measure(Corpus(["tea"]), "byt5", per_document=file)
    assert (file.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o600, [file])


def test_a_note_is_said_once_for_all_files(tmp_path):
    for number in range(30):
        small.write_lines(tmp_path / f"{number}.txt", ["tea", *[""] * (number + 1), "milk"])
    notes = measure(tmp_path, "byt5", each=True, unit="line").attrs["notes"]
    assert len(notes) <= 5 and "27 more notes are like that." in notes


def test_blank_text_is_no_result(tmp_path):
    with pytest.raises(TokenloupeError, match="no text"):
        measure(Corpus(["", " "]), "byt5")


def test_a_document_that_cannot_be_cut_is_named_by_its_line(real, tmp_path, monkeypatch):
    small.write_lines(path := tmp_path / "a.txt", ["tea", "milk", "x" * (5 << 20)])
    with pytest.raises(TokenloupeError, match=r"a\.txt, line 3: .* 4 MiB"):
        measure(path, real("gpt2"))


def test_python_warns_of_every_omission_however_many_are_alike(tmp_path):
    for number in range(8):
        record = {"text": "tea", f"note{number}": "The ferry was late again."}
        (tmp_path / f"{number}.jsonl").write_text(json.dumps(record))
    with pytest.warns(TokenloupeWarning) as warned:
        measure(tmp_path, "byt5", each=True)
    assert all(any(f"'note{number}'" in str(each.message) for each in warned) for number in range(8))


@pytest.mark.parametrize("per_document", [None, "each.csv"])
def test_a_window_loads_each_of_many_tokenizers_once(trained, tmp_path, monkeypatch, per_document):
    paths = [shutil.copy(trained[0], tmp_path / f"{number}.json") for number in range(11)]
    built, build = [], TokenizerFiles.build
    monkeypatch.setattr(TokenizerFiles, "build", lambda files: built.append(files.name) or build(files))
    measure(Corpus(LINES), paths, window=8, per_document=per_document and tmp_path / per_document)
    assert sorted(built) == sorted(map(str, paths))
