"""Which column is the text, and what a conversation counts as."""

import json
import pickle

import pytest

from core.readers import ColumnNeeded, ReadOptions, preview

from .files import CHINESE, DUTCH, FORMATS, documents, notes, parquet, saved, table

tables = pytest.mark.parametrize("kind", [kind for kind in FORMATS if kind != "txt"])
QUESTION, ANSWER = "Where does the river end?", "It ends in the sea."


@tables
def test_the_named_column_then_the_one_called_text(put, kind):
    path = put(f"a.{kind}", saved(kind, [["question", " Text "], [QUESTION, ANSWER]]))
    assert documents(path) == [ANSWER]
    assert documents(path, column="QUESTION") == [QUESTION]


@tables
@pytest.mark.parametrize("texts", [DUTCH, CHINESE])
def test_the_only_column_of_free_text(put, kind, texts):
    rows = [["label", "body", "url"], *(["good", text, "https://example.org/a"] for text in texts)]
    path = put(f"a.{kind}", saved(kind, rows))
    assert documents(path) == texts
    assert "Read the column 'body'" in notes(path)


@tables
@pytest.mark.parametrize(("column", "problem"), [(None, "several columns"), ("txet", "no column called")])
def test_otherwise_the_columns_are_listed(put, kind, column, problem):
    path = put(f"a.{kind}", saved(kind, [["question", "answer"], [QUESTION, ANSWER]]))
    with pytest.raises(ColumnNeeded, match=f"{problem}.*--column: 'question' or 'answer'") as caught:
        documents(path, column=column)
    assert pickle.loads(pickle.dumps(caught.value)).columns == ["question", "answer"]


def test_a_nested_json_field(put):
    path = put("a.jsonl", json.dumps({"id": 1, "post": {"title": QUESTION, "body": ANSWER}}))
    assert documents(path, column="post.body") == [ANSWER]


@pytest.mark.parametrize(
    "record",
    [
        {"messages": [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}]},
        {"conversations": [{"from": "human", "value": QUESTION}, {"from": "gpt", "value": ANSWER}]},
        {
            "title": "A talk about a river",
            "messages": [
                {"role": "user", "content": [{"type": "text", "text": QUESTION}, {"type": "image_url"}]},
                {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]},
                {"role": "assistant", "content": ANSWER},
            ],
        },
    ],
)
def test_a_conversation_is_one_document(put, record):
    path = put("chat.jsonl", f"{json.dumps(record)}\n" * 2)
    assert documents(path) == [f"{QUESTION}\n{ANSWER}"] * 2
    assert "without roles" in notes(path)
    assert documents(put("chat.json", json.dumps(record, indent=1))) == [f"{QUESTION}\n{ANSWER}"]


def test_conversations_in_parquet(put):
    chat = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": ANSWER}]
    assert documents(put("a.parquet", parquet({"id": [1], "messages": [chat]}))) == [f"{QUESTION}\n{ANSWER}"]


def test_a_preview_shows_the_first_documents_and_the_choices(put):
    path = put("a.csv", saved("csv", table(DUTCH, "review")).decode().encode("cp1252"))
    found = preview(str(path), ReadOptions(), limit=2)
    assert (found.documents, found.columns) == (DUTCH[:2], ["id", "review", "year"])
    assert (found.format, found.chosen, found.encoding) == ("csv", ["review"], "cp1252")
