"""One tokenizer in two formats gives no false row, and an edit still shows across them."""

import base64
import json

import pytest
import tokenizers

from core import formats, load
from core.formats import Blueprint, Kind

from .checking import added, checked, edited, edited_model, only

SPACE_MARKS = {
    "type": "Sequence",
    "normalizers": [
        {"type": "Prepend", "prepend": "▁"},
        {"type": "Replace", "pattern": {"String": " "}, "content": "▁"},
    ],
}


def rank_file(tokenizer, folder):
    ordinary = (token for token in tokenizer.tokens() if token.kind is Kind.ORDINARY)
    path = folder / "ranks.tiktoken"
    path.write_bytes(b"".join(base64.b64encode(t.data) + b" %d\n" % t.id for t in ordinary))
    return path


def as_ranks(tokenizer, folder, pattern="gpt2"):
    return load(rank_file(tokenizer, folder), pattern=pattern, special_tokens=tokenizer.special_tokens)


def test_gpt2_and_its_ranks(real, tmp_path):
    assert checked(real("gpt2"), as_ranks(real("gpt2"), tmp_path)) == {}


def test_the_command_takes_a_pattern(cli, small, tmp_path):
    (tmp_path / "tokenizer.json").write_bytes(small.blueprint.data)
    done = cli(
        "diff",
        tmp_path / "tokenizer.json",
        rank_file(small, tmp_path),
        "--pattern",
        "gpt2",
        "--format",
        "json",
    )
    [row] = json.loads(done.stdout)
    assert (row["stage"], row["example"], row["option"]) == ("added_tokens", "<|endoftext|>", "--special")
    assert row["ids_a"] == [2756]


def test_ranks_with_the_wrong_pattern(small, tmp_path):
    found = only("pre_tokenizer", small, as_ranks(small, tmp_path, "cl100k"))
    assert "A sets no limit on the digits in a token. B keeps up to 3 digits together." in found.summary


def test_a_merge_removed_shows_against_ranks(small, tmp_path):
    copy = edited(small, lambda spec: spec["model"]["merges"].remove(["Ġt", "he"]))
    found = only("merges", as_ranks(small, tmp_path), copy)
    assert "B lacks the merge “ t” + “he”" in found.summary and found.example.ids_a == (262,)


def test_a_bare_vocabulary_and_merges_differ_only_in_added_tokens(real, tmp_path):
    model = json.loads(real("gpt2").blueprint.data)["model"]
    (tmp_path / "vocab.json").write_text(json.dumps(model["vocab"]), encoding="utf-8")
    (tmp_path / "merges.txt").write_text("\n".join(["#version: 0.2", *model["merges"]]), encoding="utf-8")
    found = only("added_tokens", real("gpt2"), load(tmp_path))
    assert (
        found.summary
        == "A has 1 special token that B lacks. It is “<|endoftext|>”. In B it is ordinary vocabulary."
    )
    assert found.example.ids_a == (50256,)


def test_bert_and_its_vocab_txt(real, tmp_path):
    path = tmp_path / "vocab.txt"
    path.write_bytes("".join(token.piece + "\n" for token in real("bert-cased").tokens()).encode())
    assert checked(real("bert-cased"), load(path)) == {}
    assert only("normalizer", real("bert-cased"), load(path, lowercase=True)).example.text == "Paris"


@pytest.fixture(scope="module")
def mistral(real):
    """Mistral's first model with only its commonest longer pieces."""

    def shrink(model):
        characters = {character for p in model.pieces[:2500] for character in p.piece}
        kept = [p for n, p in enumerate(model.pieces) if n < 2500 or p.piece in characters]
        del model.pieces[:]
        model.pieces.extend(kept)

    return edited_model(real("mistral-v1"), shrink)


def piece(model, text):
    return next(each for each in model.pieces if each.piece == text)


def without_byte_fallback(model):
    model.trainer_spec.byte_fallback = False
    for each in model.pieces[3:259]:
        each.type = each.NORMAL


@pytest.mark.parametrize(
    ("edit", "stage", "words"),
    [
        (
            lambda m: setattr(m.normalizer_spec, "add_dummy_prefix", False),
            "normalizer",
            "A adds a space before",
        ),
        (
            lambda m: setattr(m.normalizer_spec, "remove_extra_whitespaces", True),
            "normalizer",
            "run of spaces",
        ),
        (lambda m: setattr(piece(m, "in"), "score", -5000), "merges", "A makes “in” before"),
        (lambda m: setattr(piece(m, "▁the"), "type", 5), "merges", "unused pieces"),
        (lambda m: m.pieces.add(piece="▁thee", score=-3000), "vocabulary", "1 more. It is “ thee”"),
        (lambda m: m.pieces.add(piece="<tool>", type=4), "added_tokens", "1 added token that A lacks"),
        (lambda m: setattr(m.trainer_spec, "bos_piece", "</s>"), "bos_eos", "A puts “<s>” before"),
        (without_byte_fallback, "unknown", "A spells them in bytes. B gives one “<unk>”"),
    ],
)
def test_a_sentencepiece_model_with_one_edit(mistral, edit, stage, words):
    found = only(stage, mistral, edited_model(mistral, edit))
    assert words in found.summary and found.example


def test_a_training_setting_changes_nothing(mistral):
    assert checked(mistral, edited_model(mistral, lambda m: setattr(m.trainer_spec, "num_threads", 3))) == {}


def converted(model, **stages):
    """The tokenizer.json that is usually made of a SentencePiece BPE model."""
    ids = {p.piece: n for n, p in enumerate(model.pieces)}
    halves = [(p[:at], p[at:]) for p in ids for at in range(1, len(p)) if p[:at] in ids and p[at:] in ids]
    merges = sorted(halves, key=lambda pair: -model.pieces[ids["".join(pair)]].score)
    bpe = {"type": "BPE", "unk_token": "<unk>", "fuse_unk": True, "byte_fallback": True}
    spec = {
        "model": bpe | {"vocab": ids, "merges": merges},
        "added_tokens": [added(name, ids[name], special=True) for name in ("<unk>", "<s>", "</s>")],
        **stages,
    }
    backend = tokenizers.Tokenizer.from_str(json.dumps(spec))
    backend.post_processor = tokenizers.processors.TemplateProcessing("<s> $A", None, [("<s>", ids["<s>"])])
    return formats.build(Blueprint("tokenizer.json", "tokenizer.json", backend.to_str().encode()))


def metaspace(scheme):
    return {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": False}


def test_sentencepiece_and_its_conversions(mistral):
    faithful = converted(mistral.model, normalizer=SPACE_MARKS)
    assert checked(mistral, faithful) == {}
    first = converted(mistral.model, pre_tokenizer=metaspace("first"))
    assert only("pre_tokenizer", mistral, first).summary == (
        "A adds a space even to a text that starts with one; B does not. "
        "A adds a space after a special token too; B does not."
    )
    moved = checked(faithful, first)
    assert moved["normalizer"].example is None and "A adds a space even" in moved["pre_tokenizer"].summary
    always = converted(mistral.model, pre_tokenizer=metaspace("always"))
    assert only("pre_tokenizer", first, always).summary.startswith("B adds a space after a special token")


def test_a_difference_that_no_stage_explains_is_still_reported(mistral):
    """Given "▁x" but no "x", SentencePiece still makes it. A merge list can't name the missing half."""
    model = edited_model(mistral, lambda m: m.pieces.add(piece="▁ꙮ", score=-3000))
    found = only("unknown", model, converted(model.model, normalizer=SPACE_MARKS))
    assert "no single stage accounts for it" in found.summary and found.example.text == "ꙮ"
