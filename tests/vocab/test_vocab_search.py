import csv
import io
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import TokenloupeError
from core.text import spelling
from core.vocab import query, records, relatives, search
from core.vocab.search import Search, find
from core.vocab.table import rows_by_id

NAMES = ("gpt2", "bert-uncased", "mistral-v1")


@pytest.fixture(scope="module")
def tables(table):
    return {name: table(name) for name in NAMES}


@pytest.fixture(scope="module")
def gpt2(table):
    return {"gpt2": table("gpt2")}


@pytest.fixture(scope="module")
def tokens(real):
    return {name: list(real(name).tokens()) for name in NAMES}


def pairs(found):
    return list(zip(found.rows["tokenizer"].to_pylist(), found.rows["id"].to_pylist(), strict=True))


def texts(found):
    return found.rows["text"].to_pylist()


def test_an_underscore_is_no_wildcard(gpt2):
    assert find(gpt2, Search("_")).total == 30


@pytest.mark.parametrize("text", ["%", "'", "\\", "?", "$1", "{}", "\0", "'); DROP VIEW tokens; --"])
def test_characters_with_a_meaning_in_sql_are_found_as_they_are(gpt2, tokens, text):
    expected = [token.id for token in tokens["gpt2"] if text.encode() in token.data]
    assert [id_ for _, id_ in pairs(find(gpt2, Search(text, sort="id"), 1000))] == expected


@settings(max_examples=12)
@given(st.text("aeT s", min_size=1, max_size=3), st.sampled_from(list(search.TEXT_MODES)), st.booleans())
def test_text_matches_agree_with_python(tables, tokens, text, mode, ignore_case):
    test = {
        "contains": str.__contains__,
        "exact": str.__eq__,
        "starts": str.startswith,
        "ends": str.endswith,
    }[mode]
    fold = str.casefold if ignore_case else str

    def matches(token):
        try:
            return any(test(fold(data.decode()), fold(text)) for data in {token.data, token.key})
        except UnicodeDecodeError:
            return False

    expected = {name: sum(map(matches, tokens[name])) for name in NAMES}
    assert find(tables, Search(text, mode, ignore_case), 1).counts == expected


def test_who_has_a_word_across_formats(tables, real):
    holders = search.holders(tables, b" strawberry")
    assert holders == {"gpt2": real("gpt2").encode(" strawberry")[0], "bert-uncased": 16876}
    assert len(real("mistral-v1").encode("strawberry")) > 1
    assert search.holders(tables, b"strawberry") == {}
    assert find(tables, Search("strawberry")).holders == {"bert-uncased": 16876}
    filtered = find(tables, Search(" strawberry", "ends", ignore_case=True, scripts=("Han", "Thai")))
    assert (filtered.total, filtered.holders) == (0, holders)
    assert find(tables, Search("a")).holders["mistral-v1"] == search.holders(tables, b"a")["mistral-v1"]


def test_a_letter_is_preferred_to_its_fallback_byte(tables, real):
    assert real("mistral-v1").token(search.holders(tables, b"a")["mistral-v1"]).piece == "a"


def test_a_regular_expression_agrees_with_python(gpt2, tokens):
    expected = {t.data.decode() for t in tokens["gpt2"] if re.fullmatch(rb" ?\d{4}", t.data)}
    assert set(texts(find(gpt2, Search(r"^ ?\d{4}$", "regex"), 5000))) == expected != set()


@pytest.mark.parametrize("spelling", ["20e8", "20 E8", "0x20,0xe8", r"\x20\xe8", "<0x20><0xE8>"])
def test_bytes_find_partial_tokens(gpt2, tokens, spelling):
    expected = {t.data for t in tokens["gpt2"] if b" \xe8" in t.data}
    assert set(find(gpt2, Search(spelling, "bytes")).rows["data"].to_pylist()) == expected >= {b" \xe8"}


def test_bytes_never_match_across_the_middle_of_one(gpt2):
    assert find(gpt2, Search("07", "bytes")).rows["data"].to_pylist() == [b"\x07"]  # " t" is 20 74.


def test_ids_and_ranges(tables):
    assert pairs(find(tables, Search("40,000", "id"))) == [("gpt2", 40000)]
    assert find(tables, Search("31990-32009", "id")).counts == {
        "gpt2": 20,
        "bert-uncased": 0,
        "mistral-v1": 10,
    }


@pytest.mark.parametrize(
    ("text", "mode", "message"),
    [
        ("(a", "regex", "not a regular expression"),
        ("(?=a)", "regex", "look-around"),
        ("((a{999}){999}){999}", "regex", "not a regular expression"),
        ("e8 8", "bytes", "two hex digits"),
        ("-1", "id", "not an id"),
        ("9" * 40, "id", "not an id"),
        ("a" * 301, "contains", "300 characters at most"),
    ],
)
def test_a_bad_search_gets_a_message(gpt2, text, mode, message):
    with pytest.raises(TokenloupeError, match=message):
        find(gpt2, Search(text, mode))


def test_a_pattern_that_would_backtrack_for_ever_is_answered(table):
    assert find({"gpt-neox": table("gpt-neox")}, Search("^( +)+x{9}$", "regex")).total == 0


def test_a_query_that_runs_too_long_is_stopped(gpt2, monkeypatch):
    monkeypatch.setattr(query, "MAX_SECONDS", 0.5)
    with pytest.raises(TokenloupeError, match="stopped after"), query.tokens(gpt2["gpt2"]) as db:
        db.execute("SELECT max(levenshtein(a.text, b.text)) FROM tokens a, tokens b").fetchall()


def test_a_table_that_is_deleted_gets_a_message(tmp_path):
    with pytest.raises(TokenloupeError, match="missing or damaged"):
        find({"gone": tmp_path / "gone.parquet"}, Search())


def test_filters_combine(gpt2, tokens):
    assert find(gpt2, Search(kinds=("partial", "special"))).total == 217
    assert find(gpt2, Search(kinds=("byte",))).total == 256
    expected = {
        text for t in tokens["gpt2"] if re.search("[а-яА-Я]", text := t.data.decode(errors="replace"))
    }
    found = find(gpt2, Search(scripts=("Cyrillic",), min_length=1, max_length=1))
    assert set(texts(found)) == {text for text in expected if len(text) == 1} != set()


@pytest.mark.parametrize("sort", search.SORTS)
def test_pages_join_up_under_every_sort(tables, sort):
    wanted = Search("ill", sort=sort, descending=True)
    whole = find(tables, wanted, 5000)
    assert len(set(pairs(whole))) == whole.total > 300
    assert pairs(find(tables, wanted, 100, 200)) == pairs(whole)[200:300]
    if column := {"length": "length", "id": "id", "token": "text", "bytes": "data", "piece": "piece"}.get(
        sort
    ):
        values = whole.rows[column].to_pylist()
        assert values == sorted(values, reverse=True)


def test_two_names_for_one_vocabulary_are_both_searched(gpt2):
    found = find({"a": gpt2["gpt2"], "b": gpt2["gpt2"]}, Search("=", "exact"))
    assert pairs(found) == [("a", 28), ("b", 28)]


def test_a_whole_vocabulary_survives_its_files(gpt2, tokens):
    rows = find(gpt2, Search(sort="id"), search.MAX_EXPORT_ROWS).rows
    lines = [json.loads(line) for line in records.to_jsonl(rows).decode().splitlines()]
    assert [(r["id"], r["token"], bytes.fromhex(r["bytes"])) for r in lines] == [
        t[:3] for t in tokens["gpt2"]
    ]
    assert [lines[28][key] for key in ("text", "code_points", "length")] == ["=", ["U+003D"], 1]
    assert [lines[5525][key] for key in ("bytes", "text", "partial")] == ["20e8", None, True]
    cells = list(csv.DictReader(io.StringIO(records.to_csv(rows[:9000]).decode("utf-8-sig"), newline="")))
    assert [int(cell["id"]) for cell in cells] == list(range(9000))
    assert (cells[28]["text"], cells[1174]["text"]) == ("'=", "**")


def test_tokens_are_spelled_with_nothing_hidden():
    assert spelling.spell(b" a\n\xe8") == "␣a↵\\xe8"
    assert spelling.spell("\u3000␣".encode()) == "‹3000›‹2423›"
    assert spelling.spell(b"ing", "##ing") == "##ing"


def test_a_tokens_relatives(gpt2, tokens):
    table = gpt2["gpt2"]
    row = relatives.token(table, relatives.example(table), "gpt2")
    assert row["text"] == " token"
    variants = rows_by_id(table, relatives.variants(table, row))["text"].to_pylist()
    assert sorted(variants) == [" Token", "Token", "token"]
    longer = {t.id for t in tokens["gpt2"] if b" token" in t.data} - {row["id"]}
    assert set(relatives.find_longer_tokens(table, row)) == longer != set()


def test_an_id_that_does_not_exist_is_explained(table):
    with pytest.raises(TokenloupeError, match=r"no id 100256\..* in a gap"):
        relatives.token(table("cl100k"), 100256, "cl100k")


def test_code_points_name_characters_and_stray_bytes():
    points = relatives.code_points(" é".encode() + b"\xe8")
    assert [(point["code_point"], point["name"]) for point in points] == [
        ("U+0020", "SPACE"),
        ("U+00E9", "LATIN SMALL LETTER E WITH ACUTE"),
        (None, "a byte that starts a character of 3 bytes"),
    ]
