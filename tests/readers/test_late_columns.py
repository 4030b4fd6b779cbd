"""A column that is empty in the first rows is found like any other."""

import json

import pandas as pd
import pyarrow as pa
import pytest

from core.errors import TokenloupeError
from core.measuring.sources import Corpus, batches, open_source
from core.readers import ColumnNeeded, ReadOptions
from core.text.messages import is_omission

from .files import arrow_stream, parquet, saved

BODY, TITLE = "The ferry was late again today.", "A day at the harbour"
IN_MEMORY = {
    "pandas": pd.DataFrame,
    "table": pa.Table.from_pylist,
    "stream": lambda records: pa.Table.from_pylist(records).to_reader(100),
    "generator": lambda records: Corpus(iter(records)),
}
KINDS = ["parquet", "arrow", "jsonl", "json", "csv", "xlsx", *IN_MEMORY]


@pytest.fixture
def read(put):
    def documents_and_omissions(kind, records, **options):
        if kind in IN_MEMORY:
            given = IN_MEMORY[kind](records)
        elif kind == "arrow":
            given = put("a.arrow", arrow_stream(pa.Table.from_pylist(records)))
        elif kind == "parquet":
            given = put("a.parquet", parquet(pa.Table.from_pylist(records), row_group_size=300))
        else:
            given = put(f"a.{kind}", saved(kind, [list(records[0]), *(list(r.values()) for r in records)]))
        source = open_source(given, ReadOptions(**options))
        found = [batch for part in source.parts for batch in batches(part)]
        notes = source.notes + [note for batch in found for note in batch.left_out.notes()]
        return [text for b in found for text in b.documents.to_pylist()], " ".join(filter(is_omission, notes))

    return documents_and_omissions


def late(other, empty=None, value=BODY, rows=450):
    return [other | {"body": empty}] * rows + [other | {"body": value}] * 3


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("empty", [None, " "])
def test_it_is_the_text_where_no_other_is(read, kind, empty):
    assert read(kind, late({"label": "good"}, empty)) == ([BODY] * 3, "")


@pytest.mark.parametrize("kind", KINDS)
def test_it_rivals_another_column_of_free_text(read, kind):
    with pytest.raises(ColumnNeeded, match=r"several columns.*'title' or 'body'"):
        read(kind, late({"title": TITLE}))


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_named_beside_the_column_called_text_with_no_share(read, kind):
    texts, omissions = read(kind, late({"text": TITLE}))
    assert (len(texts), "'body'" in omissions, "%" in omissions) == (453, True, False)


@pytest.mark.parametrize("kind", ["parquet", "arrow", "jsonl", "table"])
def test_nested_text_and_conversations(read, kind):
    records = late({"label": "good"}, {"lang": "en", "post": None}, {"lang": "en", "post": BODY})
    assert read(kind, records) == ([BODY] * 3, "")
    records = late({"label": "good"}, [], [{"role": "user", "content": BODY}])
    assert read(kind, records)[0] == read(kind, records, column="body[].content")[0] == [BODY] * 3


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_a_rival_past_the_search_stops_the_run(read, kind):
    with pytest.raises(TokenloupeError, match=r"line 1100\d: 'body' holds free text.*--column"):
        read(kind, late({"title": TITLE}, rows=11_000))


def test_records_that_open_with_empty_ones(put):
    path = put("a.jsonl", "{}\n" * 300 + json.dumps({"body": BODY}))
    with pytest.raises(TokenloupeError, match="line 1: the record has no 'body'"):
        [list(batches(part)) for part in open_source(path, ReadOptions()).parts]


@pytest.mark.parametrize("kind", ["parquet", "arrow", "jsonl", "json", "table", "generator"])
@pytest.mark.parametrize(
    ("empty", "filled", "name"),
    [
        ({"lang": "en", "post": None}, {"lang": "en", "post": BODY}, "'body.post'"),
        ({"lang": "en", "posts": []}, {"lang": "en", "posts": [BODY]}, "'body.posts'"),
        ([{"id": "a", "post": ""}], [{"id": "a", "post": BODY}], "'body[].post'"),
    ],
)
def test_nested_text_is_named_beside_the_column_called_text(read, kind, empty, filled, name):
    texts, omissions = read(kind, late({"text": TITLE}, empty, filled))
    assert (len(texts), name in omissions) == (453, True)
    assert read(kind, late({"text": TITLE}, empty, empty))[1] == ""
