import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.compare import agreement, paging
from core.compare.alignment import cells, differences, lost_characters
from core.compare.cut import MAX_BYTES, check_size, cut
from core.compare.token_table import token_table
from core.errors import TokenloupeError
from core.text.spelling import readable, token_text
from ui.parts.tokens import chips

FORMATS = [
    "gpt2",
    "roberta",
    "t5",
    "bert-uncased",
    "llama3",
    "mistral-v1",
    "mistral-tekken",
    "byt5",
    "ascii-chars",
]
AWKWARD = [
    " ",
    "  ",
    "\n",
    "\r\n",
    "\t",
    "\0",
    "茶",
    "👩‍🔬",
    "é",
    "e\u0301",
    "ﬁ",
    "ים",
    "नमस्ते",
    "the",
    "<|endoftext|>",
    "</s>",
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=25).map("".join)


def drawn(tokenizer, text):
    """Each cell's characters and ids."""
    found = cut(tokenizer, text)
    page = paging.page(text, [found])
    return [
        ("".join(page.characters[cell.start : cell.end]), found.ids[list(cell.tokens)].tolist())
        for cell in cells(found, page)
    ]


def lost(tokenizer, text):
    found = cut(tokenizer, text)
    page = paging.page(text, [found])
    fates = lost_characters(tokenizer, found, page, cells(found, page))
    return [(page.characters[index], fate) for index, fate in fates.items()]


@pytest.mark.parametrize("name", FORMATS)
@given(text=texts.filter(bool), special=st.booleans())
def test_a_row_joins_back_to_the_input_and_holds_the_real_ids(real, name, text, special):
    found = cut(real(name), text, special=special)
    page = paging.page(text, [found])
    row = cells(found, page)
    assert "".join("".join(page.characters[cell.start : cell.end]) for cell in row) == text
    assert [found.ids[at] for cell in row for at in cell.tokens] == real(name).encode(text, special=special)
    assert all(cell.start < cell.end for cell in row)


@given(text=texts, size=st.integers(1, 12))
def test_pages_join_back_and_miss_no_token(real, text, size):
    cuts = [cut(real(name), text) for name in ("gpt2", "t5", "bert-uncased")]
    pages = [paging.page(text, cuts, at, size) for at in range(paging.page_count(text, size))]
    assert [page.start for page in pages] == [0, *(page.end for page in pages[:-1])]
    for found in cuts:
        rows = [(page, cell) for page in pages for cell in cells(found, page)]
        assert "".join("".join(page.characters[cell.start : cell.end]) for page, cell in rows) == text
        assert {at for _, cell in rows for at in cell.tokens} == set(range(len(found)))


def test_pages_of_prose_end_between_tokens(real):
    text = "Unbelievably, the lighthouse keeper counted 12,480 seabirds. " * 200
    cuts = [cut(real(name), text) for name in ("gpt2", "mistral-v1")]
    pages = [paging.page(text, cuts, at) for at in range(paging.page_count(text))]
    assert len(pages) == 5
    for found in cuts:
        assert [at for page in pages for at in found.within(page.start, page.end)] == list(range(len(found)))


def test_tokens_that_split_a_character_are_one_cell(real):
    gpt2 = real("gpt2")
    assert [(text, len(ids)) for text, ids in drawn(gpt2, "tea 茶")] == [("te", 1), ("a", 1), (" 茶", 3)]
    table = token_table(gpt2, gpt2.encode("tea 茶"), exact=True)
    assert table.bytes.tolist() == ["74 65", "61", "20 e8", "8c", "b6"]
    assert table.text.tolist() == ["te", "a", r" \xe8", r"\x8c", r"\xb6"]
    assert table.code_points.tolist() == ["U+0074 U+0065", "U+0061", "U+0020", "", ""]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gpt2", ["go", " 👩‍🔬", "!"]),
        ("roberta", ["red", " ", " k", "ite", " up"]),
        ("t5", ["the", " cold", " river"]),
    ],
)
def test_cells_keep_their_spaces_and_whole_emoji(real, name, expected):
    assert [text for text, _ in drawn(real(name), "".join(expected))] == expected


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("t5", "tea 茶 now\nok", [("茶", "unknown"), ("\n", "dropped")]),
        ("bert-uncased", "Café de Paris", [("é", "changed")]),
        ("bert-cased", "a\0b 🍕 c\u200bd", [("\0", "dropped"), ("🍕", "unknown"), ("\u200b", "dropped")]),
        ("bert-uncased", "Two  SPACES", []),
        ("t5", "ﬁne", []),
        ("t5", "a ½ b", [("½", "changed")]),  # It becomes 1, a fraction slash that T5 lacks, and 2.
        ("bert-cased", "\n", [("\n", "dropped")]),
        ("gpt2", "茶\0\r\n", []),
    ],
)
def test_the_very_characters_that_are_lost_are_marked(real, name, text, expected):
    assert lost(real(name), text) == expected


@pytest.mark.parametrize("name", ["t5", "bert-uncased", "ascii-chars"])
@given(text=texts)
def test_any_loss_is_marked_somewhere(real, name, text):
    assert lost(real(name), text) or not cut(real(name), text).lost_share


def test_what_decodes_back_is_marked_where_it_differs():
    runs = differences("Café de\nParis again", "cafe de Paris again")
    assert [run for run, differs in runs if differs] == ["cafe", " "]
    assert "".join(run for run, _ in runs) == "cafe de Paris again"


@given(texts, texts)
def test_marked_runs_join_back_to_the_decoded_text(text, decoded):
    runs = differences(text, decoded)
    assert "".join(run for run, _ in runs) == decoded
    assert any(differs for _, differs in runs) == (text != decoded)


def test_agreement_on_digits(real):
    # 123|456|7 against 1|2|3|4|5|6|7.
    threes, ones = (cut(real(name), "1234567") for name in ("llama3", "mistral-tekken"))
    assert agreement.shared_boundaries(threes, ones) == (2, 6)
    assert agreement.shared_boundaries(threes, threes) == (2, 2)


@given(texts)
def test_agreement_equals_that_of_sets_of_span_ends(real, text):
    pair = [real("gpt2"), real("mistral-v1")]
    a, b = ({span.end for span in each.spans(text)} - {0, len(text.encode())} for each in pair)
    assert agreement.shared_boundaries(*(cut(each, text) for each in pair)) == (len(a & b), len(a | b))


def test_words_are_listed_by_how_far_their_counts_differ(real):
    text = "the 1234 of 123456789 and 1234"
    cuts = [cut(real(name), text) for name in ("llama3", "mistral-tekken")]
    assert agreement.differing_words(text, cuts) == [("123456789", 1, (3, 9)), ("1234", 2, (2, 4))]
    assert agreement.differing_words(text, [cuts[0], cuts[0]]) == []


@given(st.binary(max_size=8).filter(lambda data: "\ufffd".encode() not in data))
def test_no_bytes_are_spelt_as_the_replacement_character(data):
    assert "\ufffd" not in token_text(data).encode().decode()


def test_unseen_characters_get_a_face_and_emoji_stay_joined():
    assert readable("a\0\r\u202e👩‍🔬") == "a␀␍‹202E›👩‍🔬"


def test_chips_escape_markup_and_group_a_split_character(real):
    gpt2 = real("gpt2")
    html = chips([gpt2.token(token_id) for token_id in gpt2.encode('<b>" 茶')])
    assert "<b" not in html and "&lt;" in html
    assert 'data-count="3"><i class="sp"> </i>茶<' in html


def test_a_text_past_the_limit_is_refused():
    check_size(MAX_BYTES)
    with pytest.raises(TokenloupeError, match="up to 2,000,000"):
        check_size(MAX_BYTES + 1)
