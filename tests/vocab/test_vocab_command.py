import base64
import csv
import io
import json

import pytest

from tests import small


def rows(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_the_summary_has_the_promised_columns(cli, table):
    table("gpt-neox")
    [row] = rows(cli("vocab", "gpt-neox", "--format", "json"))
    columns = (
        "tokenizer",
        "vocab_size",
        "base_size",
        "partial_utf8",
        "unreachable",
        "added_tokens",
        "missing_bytes",
    )
    assert [row[column] for column in columns] == ["gpt-neox", 50277, 50254, 369, 221, 23, 13]


def test_a_table_explains_findings_and_gives_the_note_on_stderr(cli):
    result = cli("vocab", "ascii-chars")
    assert all(heading in result.stdout for heading in ("Model", "Unreachable", "Missing bytes"))
    assert "A baseline" in result.stderr
    assert "--check bytes" in result.stderr


def test_every_token_is_listed_and_stays_text_in_a_spreadsheet(cli):
    listed = list(csv.DictReader(io.StringIO(cli("vocab", "byt5", "--tokens", "--format", "csv").stdout)))
    assert [int(row["id"]) for row in listed] == list(range(259))
    assert (listed[1]["token"], listed[3 + ord("=")]["token"], listed[258]["bytes"]) == ("</s>", "'=", "ff")


def test_a_rank_file_of_ones_own_is_audited_against_a_file(cli, tmp_path):
    tokens = [*(bytes([byte]) for byte in range(256)), b"ab", b"a b", b"\xe8\x8c"]
    (tmp_path / "own.tiktoken").write_bytes(
        b"".join(b"%s %d\n" % (base64.b64encode(t), n) for n, t in enumerate(tokens))
    )
    (tmp_path / "notes.txt").write_text("ab c\n", encoding="utf-8")
    command = (
        "vocab",
        "own.tiktoken",
        "--pattern",
        r"\S+|\s",
        "--special-token",
        "<eos>=300",
        "--format",
        "json",
    )
    where = {"cwd": tmp_path, "env": {"TOKENLOUPE_CACHE": str(tmp_path)}}
    [row] = rows(cli(*command, "-c", "notes.txt", "--unit", "line", **where))
    assert [row[key] for key in ("partial_utf8", "unreachable", "missing_ids", "unused")] == [1, 1, 41, 256]
    [token] = rows(cli(*command, "--check", "unreachable", **where))
    assert (token["text"], token["encodes_to"]) == ("a b", [97, 32, 98])
    [token] = rows(cli(*command, "--check", "partial", **where))
    assert (token["bytes"], token["encodes_to"]) == ("e88c", list("\ufffd".encode()))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gtp2"], "Did you mean gpt2"),
        (["byt5", "--check", "odd"], "Choose partial"),
        (["byt5", "--check", "unused"], "Add --corpus"),
        (["byt5", "-c", "nothing.txt"], "No file, folder or corpus"),
    ],
)
def test_a_mistake_exits_with_the_way_out(cli, arguments, message):
    result = cli("vocab", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_fail_on_gates_a_vocabulary_that_garbles(cli, tmp_path):
    theirs = small.train(tmp_path / "tokenizer.json")
    assert cli("vocab", tmp_path, "--fail-on", "garbled", "--fail-on", "unreachable").returncode == 0
    theirs.add_tokens(["ëïéöü", "plain", "茶"])
    theirs.save(str(tmp_path / "tokenizer.json"))
    garbled = [
        theirs.token_to_id(word)
        for word in ("ëïéöü", "plain", "茶")
        if word != theirs.decode(theirs.encode(word).ids)
    ]
    result = cli("vocab", tmp_path, "--fail-on", "garbled", "--check", "garbled", "--format", "json")
    assert result.returncode == 1
    assert [row["id"] for row in json.loads(result.stdout)] == garbled == [theirs.token_to_id("ëïéöü")]
    assert "“ëïéöü” decodes to “" in result.stderr
    assert cli("vocab", tmp_path, "--fail-on", "garbles").returncode == 2
