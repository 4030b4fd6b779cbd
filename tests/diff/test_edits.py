"""A copy with one edit differs in that stage and no other."""

import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from .checking import added, checked, edited, only
from .conftest import SMALL_MERGES

NEXT_ID = 257 + SMALL_MERGES


def put(**stages):
    return lambda spec: spec.update(stages)


def option(stage, **options):
    return lambda spec: spec[stage].update(options)


def before_bytes(step):
    return lambda spec: spec.update(
        pre_tokenizer={"type": "Sequence", "pretokenizers": [step, spec["pre_tokenizer"]]}
    )


def replacing(old, new, kind="String"):
    return put(normalizer={"type": "Replace", "pattern": {kind: old}, "content": new})


def splitting(pattern, behavior="Isolated"):
    return before_bytes(
        {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": False}
    )


def swap(first, second):
    def edit(spec):
        merges = spec["model"]["merges"]
        merges[first], merges[second] = merges[second], merges[first]

    return edit


def renumber(spec):
    vocabulary = spec["model"]["vocab"]
    vocabulary["Ġthe"], vocabulary["Ġand"] = vocabulary["Ġand"], vocabulary["Ġthe"]


def grow(spec):
    spec["model"]["vocab"]["Ġthey're"] = NEXT_ID


def test_an_unedited_copy_of_gpt2_gives_no_rows(real):
    assert checked(real("gpt2"), edited(real("gpt2"), lambda spec: None)) == {}


@pytest.mark.parametrize(
    ("edit", "stage", "words"),
    [
        (put(normalizer={"type": "Lowercase"}), "normalizer", "B lower-cases the text; A keeps capitals."),
        (option("pre_tokenizer", add_prefix_space=True), "pre_tokenizer", "B adds a space before the text"),
        (lambda spec: spec["model"]["merges"].pop(40_000), "merges", "B lacks the merge"),
        (lambda spec: spec["added_tokens"].append(added("<tool>", 50257)), "added_tokens", "“<tool>”"),
    ],
)
def test_gpt2_with_one_edit(real, edit, stage, words):
    found = only(stage, real("gpt2"), edited(real("gpt2"), edit))
    assert words in found.summary and found.example


@pytest.mark.parametrize(
    ("edit", "stage", "words"),
    [
        (put(normalizer={"type": "NFC"}), "normalizer", "B joins a letter and its combining accent"),
        (put(normalizer={"type": "NFD"}), "normalizer", "B splits an accent off its letter"),
        (put(normalizer={"type": "NFKC"}), "normalizer", "B turns ligatures"),
        (put(normalizer={"type": "StripAccents"}), "normalizer", "B strips combining accents"),
        (put(normalizer={"type": "Nmt"}), "normalizer", "B turns line breaks into spaces"),
        (
            put(normalizer={"type": "Strip", "strip_left": False, "strip_right": True}),
            "normalizer",
            "the end",
        ),
        (put(normalizer={"type": "Prepend", "prepend": " "}), "normalizer", "B adds a space before"),
        (put(normalizer={"type": "Prepend", "prepend": "x"}), "normalizer", "B rewrites"),
        (replacing("qzx", "y"), "normalizer", "B rewrites “qzx” as “y”"),
        (replacing(r"\p{Ogham}", "", "Regex"), "normalizer", "as “ab”"),
        (option("pre_tokenizer", use_regex=False), "pre_tokenizer", "Line breaks: A cuts"),
        (put(pre_tokenizer=None), "pre_tokenizer", "B does not cut between words"),
        (before_bytes({"type": "Digits", "individual_digits": True}), "pre_tokenizer", "digits one by one"),
        (
            before_bytes({"type": "Digits", "individual_digits": False}),
            "pre_tokenizer",
            "space before a number",
        ),
        (before_bytes({"type": "WhitespaceSplit"}), "pre_tokenizer", "B drops the spaces between words"),
        (before_bytes({"type": "Punctuation", "behavior": "Isolated"}), "pre_tokenizer", "Contractions"),
        (splitting(" ", "MergedWithPrevious"), "pre_tokenizer", "B keeps a space apart from the words"),
        (
            splitting(r"\d{1,3}(?=(\d{3})*\b)"),
            "pre_tokenizer",
            "3 digits together, from the right",
        ),
        (splitting("ough"), "pre_tokenizer", "“ough”"),
        (swap(0, 2000), "merges", "the other way round"),
        (renumber, "vocabulary", "2 have different ids: “ the” is 262 in A and 290 in B"),
        (
            lambda s: s["added_tokens"].append(added("the", 1169)),
            "added_tokens",
            "In A it is ordinary vocabulary",
        ),
        (
            lambda s: s["added_tokens"].append(added("<x>", NEXT_ID, special=True)),
            "added_tokens",
            "1 special",
        ),
        (lambda s: s["added_tokens"][0].update(special=False), "added_tokens", "in B it is always matched"),
        (lambda s: s["added_tokens"][0].update(lstrip=True), "added_tokens", "takes the spaces before it"),
        (lambda s: s["added_tokens"][0].update(rstrip=True), "added_tokens", "takes the spaces after it"),
        (lambda s: s["added_tokens"][0].update(single_word=True), "added_tokens", "must be a whole word"),
        (
            put(
                post_processor={
                    "type": "BertProcessing",
                    "cls": ["!", 0],
                    "sep": ["<|endoftext|>", NEXT_ID - 1],
                }
            ),
            "bos_eos",
            "A puts nothing around a document. B puts “!” before a document and “<|endoftext|>” after it.",
        ),
    ],
)
def test_one_edit_is_named_and_shown(small, edit, stage, words):
    copy = edited(small, edit)
    found = only(stage, small, copy)
    assert words in found.summary and found.example
    assert only(stage, copy, small).example


@pytest.mark.parametrize(
    ("edit", "stage", "words"),
    [
        (
            option("pre_tokenizer", trim_offsets=False),
            "pre_tokenizer",
            "trim_offsets is true in A and false in B",
        ),
        (replacing("a", "a"), "normalizer", "A has none; B has Replace"),
        (option("model", ignore_merges=True), "merges", "ignore_merges is false in A and true in B"),
        (swap(0, 1), "merges", "A makes “ t” before “ a”"),  # They never compete for a byte.
        (grow, "vocabulary", "1 more. It is “ they're”"),  # No merge makes it.
        (lambda s: s["added_tokens"][0].update(normalized=False), "added_tokens", "after normalization"),
        (put(decoder={"type": "Fuse"}), "unknown", "Only decoding differs (A has ByteLevel; B has Fuse)"),
        (option("model", fuse_unk=True), "unknown", "fuse_unk is false in A and true in B"),
    ],
)
def test_an_edit_that_changes_no_ids_is_named_without_an_example(small, edit, stage, words):
    found = only(stage, small, edited(small, edit))
    assert words in found.summary and found.example is None


@settings(max_examples=12)
@given(st.integers(0, SMALL_MERGES - 1))
def test_any_merge_removed(small, rank):
    found = only("merges", small, edited(small, lambda spec: spec["model"]["merges"].pop(rank)))
    assert "B lacks the merge" in found.summary
    assert 256 + rank in found.example.ids_a and 256 + rank not in found.example.ids_b


def test_neighbouring_merges_swapped_show_where_they_compete(small):
    merges = json.loads(small.blueprint.data)["model"]["merges"]
    competing = [
        n for n, (one, other) in enumerate(pairwise(merges)) if one[1] == other[0] or one[0] == other[1]
    ]
    assert competing
    for rank in competing:
        found = only("merges", small, edited(small, swap(rank, rank + 1)))
        assert found.example, found.summary


def test_two_edits_give_two_rows_with_their_own_examples(small):
    def edit(spec):
        spec["normalizer"] = {"type": "Lowercase"}
        spec["model"]["merges"].remove(["Ġt", "he"])

    found = checked(small, edited(small, edit))
    assert {stage: d.example.text for stage, d in found.items()} == {"normalizer": "Paris", "merges": " the"}


def test_the_normalized_flag_shows_once_there_is_a_normalizer(small):
    def with_token(normalized):
        token = added("<tool>", NEXT_ID, normalized=normalized)
        return edited(small, lambda s: s.update(normalizer={"type": "Lowercase"}, added_tokens=[token]))

    assert only("added_tokens", with_token(True), with_token(False)).example.text == "<TOOL>"


def rescore(spec):
    next(entry for entry in spec["model"]["vocab"] if entry[0] == "▁river")[1] = -40


def for_pairs(spec):
    spec["post_processor"]["pair"].pop()


@pytest.mark.parametrize(
    ("name", "edit", "stage", "words"),
    [
        ("t5", rescore, "merges", "“ river” scores"),
        ("t5", for_pairs, "bos_eos", "Only a pair of texts is framed differently"),
        ("bert-cased", option("model", max_input_chars_per_word=20), "merges", "is 100 in A and 20 in B"),
        ("bert-cased", option("model", unk_token="[MASK]"), "unknown", "B gives one “[MASK]”"),
        ("bert-cased", option("normalizer", handle_chinese_chars=False), "normalizer", "Chinese character"),
    ],
)
def test_other_models(real, name, edit, stage, words):
    found = only(stage, real(name), edited(real(name), edit))
    assert words in found.summary and bool(found.example) == (edit is not for_pairs)
