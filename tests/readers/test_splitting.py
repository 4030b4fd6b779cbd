"""However a file is cut into parts and chunks, it gives the same documents."""

import json
import pickle
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core.errors import TokenloupeError
from core.readers import plan_source, read

from .files import delimited, documents, parquet, skipped, table

quick = settings(
    max_examples=100,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
LINES = st.lists(st.text('ab é茶🍵\t"\\,\u2028', max_size=12), max_size=12)
SIZES = st.integers(1, 40)
NEWLINES = st.sampled_from(["\n", "\r\n"])
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "gb18030", "utf-16"])


def chunks_of(size):
    return patch("core.readers.streams.BATCH_BYTES", size)


def not_blank(texts):
    return [text for text in texts if text.strip()]


@quick
@given(LINES, NEWLINES, ENCODINGS, st.booleans(), SIZES, SIZES)
def test_lines(put, lines, newline, encoding, ends_open, part_bytes, chunk_bytes):
    text = newline.join([*lines, "last" if ends_open else ""])
    path = put("a.txt", text.encode(encoding))
    with chunks_of(chunk_bytes):
        assert documents(path, encoding=encoding, part_bytes=part_bytes) == not_blank(text.split(newline))
        assert skipped(path, encoding=encoding, part_bytes=part_bytes) == len(lines) - len(not_blank(lines))


@quick
@given(LINES, NEWLINES, ENCODINGS, st.booleans(), SIZES, SIZES)
def test_records(put, texts, newline, encoding, escaped, part_bytes, chunk_bytes):
    records = [{"n": 1234.5, "ok": True, "text": text} for text in texts]
    files = {
        "a.jsonl": "\n".join(json.dumps(record, ensure_ascii=escaped) for record in records),
        "a.json": json.dumps(records, ensure_ascii=escaped, indent=1),
        "a.csv": delimited(table(texts)),
    }
    for name, text in files.items():
        path = put(name, text.replace("\n", newline).encode(encoding))
        with chunks_of(chunk_bytes):
            assert documents(path, encoding=encoding, part_bytes=part_bytes) == not_blank(texts)


@quick
@given(LINES, st.integers(1, 5), st.integers(1, 400))
def test_row_groups(put, texts, rows, part_bytes):
    path = put("a.parquet", parquet({"text": texts}, row_group_size=rows))
    assert documents(path, part_bytes=part_bytes) == not_blank(texts)


@quick
@given(LINES, SIZES, SIZES)
def test_a_fault_has_the_same_line_in_any_part(put, lines, part_bytes, chunk_bytes):
    path = put("a.txt", "".join(f"{line}\n" for line in lines).encode() + b"bad \xff\nmore\n")
    with chunks_of(chunk_bytes), pytest.raises(TokenloupeError, match=f"a.txt, line {len(lines) + 1}:"):
        documents(path, encoding="utf-8", part_bytes=part_bytes)


@pytest.mark.parametrize("name", ["a.txt", "a.jsonl", "a.parquet"])
def test_parts_can_be_sent_elsewhere_and_read_in_any_order(put, name):
    texts = [f"line {index}" for index in range(1000)]
    content = {
        "a.txt": "\n".join(texts),
        "a.jsonl": "\n".join(json.dumps({"text": text}) for text in texts),
        "a.parquet": parquet({"text": texts}, row_group_size=100),
    }[name]
    parts = pickle.loads(pickle.dumps(plan_source(str(put(name, content)), part_bytes=1000).parts))
    found = [[text for batch in read(part) for text in batch.documents.to_pylist()] for part in parts[::-1]]
    assert len(parts) > 3
    assert [text for each in found[::-1] for text in each] == texts
