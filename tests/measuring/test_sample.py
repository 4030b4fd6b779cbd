import csv
import gzip
import io
import json
import re
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from core import measure, readers
from core.errors import TokenloupeError
from core.jobs.counting import ScaleChoices, measure_sources
from core.measuring import counting, estimates, sampling, seams, sources
from core.measuring.engines import patterns
from core.measuring.sources import open_sources
from core.measuring.text import Text
from core.progress import silent
from core.readers import ReadOptions
from core.resolve.lookup import Resolver

from .lookalikes import rank_file


@pytest.fixture(scope="module")
def files(tmp_path_factory, prose, write):
    folder, lines = tmp_path_factory.mktemp("sample"), prose(12_000)
    write(folder / "a.txt", lines)
    write(folder / "a.jsonl", lines)
    (folder / "a.txt.gz").write_bytes(gzip.compress((folder / "a.txt").read_bytes()))
    pq.write_table(pa.table({"text": lines}), folder / "a.parquet", row_group_size=40)
    (folder / "code").mkdir()
    for start in range(0, len(lines), 40):
        write(folder / "code" / f"{start}.py", lines[start : start + 10 + start % 31])
    return folder


@pytest.fixture(scope="module")
def run():
    """With a tokenizer that is good at some of the words and poor at others."""
    known = [word[:end] for word in (b" river", b" mills", b" quick", b" (brown)") for end in range(2, 9)]
    loaded = [Resolver().resolve(rank_file(known, patterns.LLAMA3))]
    return lambda source, **options: measure_sources(
        open_sources([source], ReadOptions()), loaded, scale=ScaleChoices(**options)
    )[0]


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_the_interval_covers_the_truth_19_times_in_20(files, run, name, monkeypatch):
    monkeypatch.setattr(sampling, "FEWEST_STRETCHES", 60)  # As for many files, and quicker.
    [exact] = run(files / name).report()
    rows = [run(files / name, sample=0.02, seed=seed).report()[0] for seed in range(60)]
    for column in ("tokens", "bytes_per_token"):
        # Under 52 of 60 has a chance of 0.3% at true coverage. An interval a third as wide must fail.
        assert sum(row[f"{column}_low"] <= exact[column] <= row[f"{column}_high"] for row in rows) >= 52
        misses = [abs(r[column] - exact[column]) / (r[f"{column}_high"] - r[column]) for r in rows]
        assert sum(miss < 1 / 3 for miss in misses) < 45


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.txt.gz", "a.parquet", "code", "a.*"])
def test_all_of_it_is_exact_and_a_part_is_near(files, run, name):
    [exact], [whole], [part] = (run(files / name, sample=share).report() for share in (None, 1, "10%"))
    for column in ("documents", "bytes", "chars", "tokens", "exact_documents", "fertility"):
        assert whole[column] == exact[column]
        assert part[column] == pytest.approx(exact[column], rel=0.2)
    assert whole["tokens_low"] == whole["tokens_high"] == exact["tokens"]
    assert part["sampled_bytes"] < exact["bytes"] / 3
    assert abs(part["tokens"] - exact["tokens"]) < 2 * (part["tokens_high"] - part["tokens"])


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.parquet", "code"])
def test_the_rest_is_not_read(files, run, monkeypatch, name):
    read, sizes = readers.read, []
    monkeypatch.setattr(readers, "read", lambda part: sizes.append(part.size) or read(part))
    run(files / name, sample=0.05)
    assert 0 < sum(sizes) < sources.open_source(files / name, ReadOptions()).size / 3


def test_long_records_are_not_missed(run, prose, write, tmp_path):
    path = write(tmp_path / "long.jsonl", [" ".join(prose(1000, seed)) for seed in range(30)])
    [row] = run(path, sample=0.001).report()
    assert row["documents"] == 30
    assert row["tokens_low"] == row["tokens_high"]


def test_the_seed_decides(files, run):
    first, again, other = (run(files / "a.txt", sample=0.05, seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first.rows != other.rows


def test_losses_are_estimated_too(real, corpus):
    assert corpus("flores/yor_Latn")
    [row] = measure("flores/yor_Latn", real("bert-uncased"), sample=0.1).to_dict("records")
    assert (row["fidelity"], row["lost_share"]) == ("loses", pytest.approx(0.26, abs=0.02))


@pytest.mark.parametrize("text", ["", "\n\n", "one line"])
def test_a_tiny_file_is_taken_whole(run, tmp_path, text):
    (tmp_path / "tiny.txt").write_text(text, encoding="utf-8")
    [row] = run(tmp_path / "tiny.txt", sample=0.01).report()
    assert row["tokens"] == row["tokens_low"] == row["tokens_high"] == len(text.strip())


@pytest.mark.parametrize("format_", ["json", "csv"])
def test_every_format_says_that_it_is_an_estimate(cli, files, format_):
    done = cli("measure", files / "a.txt", "-t", "byt5", "--sample", "5%", "--format", format_)
    parsers = {
        "json": json.loads,
        "csv": lambda text: list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))),
    }
    [row] = parsers[format_](done.stdout)
    assert row["estimate"] in (True, "True", "yes")
    assert row["tokens_low"] != row["tokens_high"]
    assert "95% interval" in done.stderr


def test_the_table_says_that_it_is_an_estimate_and_gives_the_interval(cli, files):
    table = cli("measure", files / "a.txt", "-t", "byt5", "--sample", "5%").stdout
    assert "Estimate" in table and re.search(r"\[[\d,]+, [\d,]+\]", table)


def test_an_estimate_cannot_be_saved(cli, files, run, data_folder):
    done = cli("measure", files / "a.txt", "-t", "byt5", "--sample", "5%", "--save", "guess")
    assert (done.returncode, done.stdout) == (2, "")
    with pytest.raises(TokenloupeError, match="can't be saved"):
        measure(files / "a.txt", "byt5", sample=0.05, save="guess")
    assert not list(data_folder.iterdir())


@pytest.mark.parametrize("share", [0, -0.1, 5, "101%", "nan", "some", ""])
def test_a_share_out_of_range_is_refused(share):
    with pytest.raises(TokenloupeError, match="such as"):
        sampling.as_share(share)


def test_a_numpy_seed_is_a_seed(files, run):
    assert run(files / "a.txt", sample=0.05, seed=np.int64(3)) == run(files / "a.txt", sample=0.05, seed=3)
    with pytest.raises(TokenloupeError, match="whole number"):
        run(files / "a.txt", sample=0.05, seed=1.5)


def skewed(case, lines):
    """The lines, with text of many more tokens a byte where a plain sample would miss it."""
    size, amharic = sum(map(len, lines)), "ሰላም ለዓለም "
    if case == "1% at the end":
        return [*lines, *[amharic * 3] * (size // 100 // 75)]
    added = {
        "0.2% are long": [amharic * 2000] * (len(lines) // 500),
        "five hold 30%": [amharic * (size // 290)] * 5,
    }
    mixed = [*lines, *added[case]]
    Random(0).shuffle(mixed)
    return mixed


def stand_in(parts):
    """The tokens of each part, at one for a word, or for a letter of a rare script."""
    for part in parts:
        texts = [Text(batch.documents).data for batch in sources.batches(part)]
        data = np.frombuffer(b"".join(texts), np.uint8)
        yield [np.count_nonzero(data == 32) + np.count_nonzero(data > 224)]


def coverage(path, seeds, share=0.01):
    parts = sources.open_source(path, ReadOptions()).parts
    truth, covered = sum(tokens for [tokens] in stand_in(parts)), 0
    for seed in range(seeds):
        [stratum] = sampling.strata(parts, share, seed, silent)
        total, deviations = estimates.extrapolate(stratum, np.array(list(stand_in(stratum.chosen)), float))
        margin = estimates.CRITICAL * np.linalg.norm(deviations)
        assert 0 < margin < truth / 10
        covered += abs(total[0] - truth) <= margin
    return covered / seeds


@pytest.mark.parametrize("case", ["1% at the end", "0.2% are long", "five hold 30%"])
@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_the_interval_holds_where_the_text_is_uneven(tmp_path, prose, case, suffix):
    data = "\n".join(skewed(case, prose(12_000))).encode()
    path = tmp_path / f"a.txt{suffix}"
    path.write_bytes(gzip.compress(data) if suffix else data)
    assert coverage(path, seeds=20) >= 0.85


def test_too_few_draws_give_no_interval_and_say_why(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "_LOOK_AHEAD_BYTES", 0)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"the river ran\n" * 90_000))
    (tmp_path / "b.txt.gz").write_bytes(gzip.compress(b"old mills\n") + bytes(100_000))
    result = run(tmp_path, sample=0.001)
    assert result.report()[0]["tokens_low"] is None
    assert "There is no interval" in result.notes[0]


def test_a_sampled_document_that_cannot_be_cut_is_refused_with_its_line(run, tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "LONG_BYTES", 100)
    monkeypatch.setattr(seams, "OTHERS_UNCUT_BYTES", 1000)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"the river\n" * 2 + b"!a" * 5000))
    with pytest.raises(TokenloupeError, match=r"a\.txt\.gz, line 3: .*sure to cut"):
        run(tmp_path / "a.txt.gz", sample=0.1)


def test_a_sample_tells_of_text_that_reading_left_out(run, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("id,text\n" + "1,the river ran past\n" * 5000 + "Made by the harbour office\n")
    assert "Left out the text below the table" in " ".join(run(path, sample=0.1).notes)
