"""Ids here are worked out from the rule in core/formats/characters.py."""

import pytest

from core import TokenloupeError, load


@pytest.fixture
def vocabulary(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "chars.txt").write_bytes(text.encode(encoding))
        return load(tmp_path / "chars.txt")

    return write


@pytest.mark.parametrize(
    ("line_end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16"), ("\r", "utf-8")]
)
def test_with_unk_ids_are_line_numbers_and_lines_are_not_stripped(vocabulary, line_end, encoding):
    tokenizer = vocabulary("[UNK]\n \n\u3000\n\u2028\n山\n".replace("\n", line_end), encoding)
    assert tokenizer.vocab_size == 5
    assert tokenizer.encode(" 山\u2028x\u3000") == [1, 4, 3, 0, 2]


def test_without_unk_the_layout_is_keras(vocabulary):
    tokenizer = vocabulary("a\nb\n#\n<|endoftext|>")
    assert tokenizer.encode("bAa #") == [3, 1, 2, 1, 4]
    assert (tokenizer.vocab_size, tokenizer.eot_id) == (6, 5)
    assert tokenizer.encode("a<|endoftext|>", special=True) == [2, 5]
    assert tokenizer.decode([0, 2, 1, 5]) == "a[UNK]<|endoftext|>"


def test_keras_own_list_starts_with_an_empty_line(vocabulary):
    tokenizer = vocabulary("\n[UNK]\ne\nt\n")
    assert (tokenizer.encode("tex"), tokenizer.notes) == ([3, 2, 1], [])


def test_having_no_end_of_text_is_said(vocabulary):
    with pytest.raises(TokenloupeError, match="has no end-of-text token"):
        _ = vocabulary("a\nb\n").eot_id


@pytest.mark.parametrize("line_end", ["\n", "\r", "  \n"])
def test_a_list_with_continuations_is_wordpiece(vocabulary, line_end):
    tokenizer = vocabulary("[UNK]\na\nb\n##b\n".replace("\n", line_end))
    assert (tokenizer.algorithm, tokenizer.encode("abb c")) == ("WordPiece", [1, 3, 3, 0])


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("a\nb\na\n", "utf-8", "line 3: 'a' is also on line 1"),
        ("a\nb\nc\nde\n", "utf-8", "line 4: 'de' is neither"),
        ("a \nb \nc \n", "utf-8", "line 1: 'a ' is neither.*no spaces beside it"),
        ("a\nb\né\n", "cp1252", "line 3: this is not UTF-8"),
    ],
)
def test_a_bad_line_is_named(vocabulary, text, encoding, message):
    with pytest.raises(TokenloupeError, match=message):
        vocabulary(text, encoding)
