import base64

import pytest
import tokenizers

from core import load
from core.vocab import audit
from core.vocab.stats import vocab_stats
from core.vocab.table import ensure_table, rows_by_id


def findings(table):
    return {finding.check: finding for finding in audit.audit(table)}


@pytest.mark.parametrize(
    ("name", "size", "partial", "unreachable"),
    [
        # Land and Bartolo 2024, "Fishing for Magikarp", as published in cohere-ai/magikarp.
        ("gpt2", 50257, 216, 0),
        ("gpt-neox", 50277, 369, 221),
        ("llama3", 128256, 1224, 0),
        # The project's own reference figures.
        ("o200k", 200000, 1434, 12),
        ("bert-cased", 28996, 0, 102),
    ],
)
def test_published_counts_are_recomputed_from_the_files(
    real, tmp_path, monkeypatch, name, size, partial, unreachable
):
    tokenizer = real(name)
    monkeypatch.setenv("TOKENLOUPE_CACHE", str(tmp_path))  # No table from an earlier run.
    stats, found = vocab_stats(tokenizer), findings(ensure_table(tokenizer))
    assert (stats["vocab_size"], stats["partial_utf8"], stats["unreachable"]) == (size, partial, unreachable)
    assert (found["partial"].count, found["unreachable"].count) == (partial, unreachable)


def test_what_an_unreachable_token_encodes_to_is_what_the_library_gives(real, table):
    library = tokenizers.Tokenizer.from_str(real("gpt-neox").blueprint.data.decode())
    rows = rows_by_id(table("gpt-neox"), findings(table("gpt-neox"))["unreachable"].ids).to_pylist()
    assert len(rows) == 221
    for row in rows:
        assert row["instead"] == library.encode(row["text"]).ids != [row["id"]]


def test_a_partial_token_decoded_alone_encodes_to_other_ids(real, table):
    library = tokenizers.Tokenizer.from_str(real("gpt2").blueprint.data.decode())
    ids = findings(table("gpt2"))["partial"].ids
    rows = audit.with_instead(rows_by_id(table("gpt2"), ids), audit.reencode(real("gpt2"), ids)).to_pylist()
    assert len(rows) == 216
    for row in rows:
        assert row["instead"] == library.encode(library.decode([row["id"]])).ids != [row["id"]]


def test_gpt_neox_has_long_runs_and_added_spaces_that_hide_its_own(table):
    found = findings(table("gpt-neox"))
    added, runs, duplicates = (
        rows_by_id(table("gpt-neox"), found[check].ids).to_pydict()
        for check in ("added", "runs", "duplicates")
    )
    assert sorted(added["text"]) == [" " * n for n in range(2, 25)]
    assert {" " * 512, "-" * 128, " " + "-" * 16} <= set(runs["text"])
    assert runs["length"] == sorted(runs["length"], reverse=True)
    assert min(runs["length"]) == audit.LONG_RUN
    assert all(len(set(text.strip())) <= 1 for text in runs["text"])
    assert sorted(duplicates["text"]) == sorted(added["text"] * 2)
    assert duplicates["unreachable"] == [kind == "ordinary" for kind in duplicates["kind"]]


def test_missing_bytes_say_whether_text_is_affected(real, table):
    neox, smol = findings(table("gpt-neox"))["bytes"], findings(table("smollm2"))["bytes"]
    assert neox.ranges == [(0xC0, 0xC1), (0xF5, 0xFF)]
    assert "no text is affected" in neox.why
    assert any(low <= 4 <= high for low, high in smol.ranges)
    assert real("smollm2").encode("\x04") == []
    assert "can occur in valid UTF-8" in smol.why
    assert findings(table("mistral-v1"))["bytes"].count == 0
    assert "no byte tokens" in findings(table("bert-cased"))["bytes"].why


def test_a_fallback_byte_is_no_duplicate_of_its_letter(table):
    assert findings(table("mistral-v1"))["duplicates"].count == 0


def test_gaps_are_listed_without_walking_them(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_CACHE", str(tmp_path))
    ranks = {bytes([byte]): byte + 2 for byte in range(256)} | {b"ab": 9_000_000}
    file = tmp_path / "ranks.tiktoken"
    file.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(token), n) for token, n in ranks.items()))
    gaps = findings(ensure_table(load(file, pattern=".+")))["gaps"]
    assert gaps.ranges == [(0, 1), (258, 8_999_999)]
    assert gaps.count == 9_000_001 - 257


def test_unused_tokens_are_all_but_those_seen_and_claim_no_more(real, table):
    seen, total = audit.usage(real("gpt2"), ["the cold river", "", " river"])
    unused = audit.find_unused(table("gpt2"), seen, total, "a note")
    assert (seen, total) == ([1169, 4692, 7850], 4)
    assert set(unused.ids) == set(range(50256)) - {1169, 4692, 7850}
    assert "does not show that they are under-trained" in unused.why


def test_batches_keep_every_document_whole_and_in_order():
    documents = ["a" * 150_000, "", "b" * 60_000, "c"]
    assert list(audit.in_batches(documents)) == [documents[:3], ["c"]]


def test_a_damaged_table_is_rebuilt_with_progress(real, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_CACHE", str(tmp_path))
    path, steps = ensure_table(real("byt5")), []
    path.write_bytes(path.read_bytes()[:100])
    ensure_table(real("byt5"), lambda label, done, total: steps.append(done / total))
    assert len(steps) > 1
    assert steps == sorted(steps)
    assert rows_by_id(path, [100])["text"].to_pylist() == ["a"]
