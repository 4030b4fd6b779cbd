"""The four commands and functions, judged by the libraries that load their files."""

import json

import pandas as pd
import pytest
import sentencepiece
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from core import chat, convert, extend, load, prune, train
from core.design import behaviour, converting, outputs, stand_ins
from core.design.converting import for_oniguruma, to_draft
from core.errors import TokenloupeError
from core.saved.workspace import Workspace
from tests.design.material import documents_of, invented, small
from tests.formats import gguf_files
from tests.measuring.test_cluster import dask, scheduler

UNSEEN = [*invented(40, seed=7), "def f():\n        return  12345\n", " leading"]


def ids_by_auto(path, texts):
    return AutoTokenizer.from_pretrained(path)(
        texts, add_special_tokens=False, split_special_tokens=True
    ).input_ids


def test_extend_from_the_command_line_with_an_empty_cache(cli, text, tmp_path):
    (test := tmp_path / "test.txt").write_text(
        "\n".join(line for line in UNSEEN if "\n" not in line), "utf-8"
    )
    out, env = tmp_path / "new" / "out", {"TOKENLOUPE_CACHE": str(tmp_path / "cache"), "HF_HUB_OFFLINE": "1"}
    arguments = ("extend", "mistral-v1", f"{text}:2", "--add", 200, "--test", test, "--output", out)
    done = cli(*arguments, "--format", "json", "--save", "mine", env=env)
    assert done.returncode == 0, done.stderr
    own, english, code = json.loads(done.stdout)
    lines, model = (
        test.read_text("utf-8").split("\n"),
        sentencepiece.SentencePieceProcessor(str(out / "tokenizer.model")),
    )
    assert own["tokens_before"] == sum(map(len, load("mistral-v1").encode_batch(lines)))
    assert own["tokens_after"] == sum(map(len, model.encode(lines)))
    assert (
        own["change_low"]
        < own["change"]
        == own["tokens_after"] / own["tokens_before"] - 1
        < own["change_high"]
        < 0
    )
    assert (english["corpus"], code["corpus"]) == ("Python's manual", "Python's library")
    assert english["change"] <= 0 and code["change"] <= 0
    assert done.stderr.count("needs further training") == 1

    assert ids_by_auto(out, UNSEEN) == model.encode(UNSEEN) == load("mine").encode_batch(UNSEEN)
    auto = AutoTokenizer.from_pretrained(out)
    assert (len(auto), auto.bos_token_id, auto.eos_token_id, auto("a").input_ids[0]) == (32_200, 1, 2, 1)
    rows = [json.loads(line) for line in (out / "token_map.jsonl").read_text().splitlines()]
    assert [row["id"] for row in rows] == list(range(32_000, 32_200))
    assert all(len(row["from"]) > 1 and max(row["from"]) < 32_000 for row in rows)
    assert "Mistral" in (out / "report.md").read_text("utf-8").partition("## Licence")[2]

    again = cli(*arguments, env=env)
    assert again.returncode == 2 and "--replace" in again.stderr and "Traceback" not in again.stderr


@pytest.mark.parametrize("name", ["llama3", "mistral-tekken", "qwen3"])
def test_todays_tokenizers_are_extended(name, real, text, tmp_path, quick):
    base = real(name)
    report = extend(base, text, add=100, output=tmp_path)
    assert report.change[0] < -0.1
    new = tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json"))
    assert {special: new.token_to_id(special) for special in base.special_tokens} == base.special_tokens
    assert new.get_vocab_size() == base.vocab_size + 100
    assert new.encode("Hello world 1234567").ids == base.encode("Hello world 1234567", bos_eos=True)


def test_llama_3_is_pruned(real, text, tmp_path, quick):
    report = prune(real("llama3"), text, size=4000, output=tmp_path)
    auto = AutoTokenizer.from_pretrained(tmp_path)
    assert len(auto) == 4000 and report.change[0] < 0.01
    assert auto.decode(auto("Héllo 茶 world").input_ids) == "<|begin_of_text|>Héllo 茶 world"


@pytest.mark.parametrize(
    "kind", ["byte-level", "ranks", "user-defined", "byte-fallback", "unigram", "bert-cased"]
)
def test_training_keeps_the_rules_and_the_special_tokens(kind, real, text, tmp_path, quick):
    base = real(kind) if kind == "bert-cased" else small(kind)
    train(text, like=base, size=450, output=tmp_path)
    new = load(tmp_path)
    assert list(new.ids) == list(range(450))
    assert new.special_tokens.keys() == base.special_tokens.keys()
    assert [new.bytes_of(side) for side in new.around] == [base.bytes_of(side) for side in base.around]
    rules = ("normalizer", "pre_tokenizer", "decoder")
    assert to_draft(new).steps(*rules) == to_draft(base).steps(*rules)
    spelled = dict(
        json.loads(line).values() for line in (tmp_path / "token_map.jsonl").read_text().splitlines()
    )
    for token in new.tokens():
        old = spelled.get(token.id, [token.id])
        assert base.unk_id in old or b"".join(base.bytes_of(old)) == token.data
    if kind != "bert-cased":
        assert new.decode_batch(new.encode_batch(UNSEEN)) == base.decode_batch(base.encode_batch(UNSEEN))
        assert sum(map(len, new.encode_batch(UNSEEN))) < sum(map(len, base.encode_batch(UNSEEN)))


@pytest.mark.parametrize(
    "name", ["mistral-v1", "mistral-v3", "smollm2", "bert-uncased", "byt5", "ascii-chars"]
)
def test_a_converted_tokenizer_gives_the_same_ids_on_code(name, real, tmp_path, quick):
    base, code = real(name), [*documents_of(stand_ins.code(30_000)), "row  12", *UNSEEN]
    convert(base, output=tmp_path)
    assert ids_by_auto(tmp_path, code) == base.encode_batch(code)
    assert (tmp_path / "token_map.jsonl").read_bytes() == b""


def test_a_rank_files_pattern_keeps_its_meaning(real):
    base = real("cl100k")
    converted = outputs.load_json(to_draft(base).tokenizer_json(), "converted")

    @given(
        st.lists(st.sampled_from(["1234567", " ", "\n", "\r\n", "a", "'S", "茶", "!"]) | st.text(max_size=2))
    )
    def check(parts):
        assert converted.encode("".join(parts)) == base.encode("".join(parts))

    check()


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"\p{N}{1,3}+|\s++$", r"(?>\p{N}{1,3})|\s++\z"),
        (r"(?P<n>[$^\]]{2}+|(a|b){1,}+)\pL\$", r"(?<n>(?>[$^\]]{2})|(?>(a|b){1,}))\p{L}\$"),
        (r"^[\p{L}&&[^\p{Han}]]+", r"\A[\p{L}&&[^\p{Han}]]+"),
    ],
)
def test_patterns_are_rewritten(pattern, expected):
    assert for_oniguruma(pattern) == expected


def test_a_conversion_that_changes_ids_is_caught_and_nothing_is_written(real, monkeypatch, tmp_path, quick):
    monkeypatch.setattr(converting, "for_oniguruma", lambda pattern: r"\S|\s")
    with pytest.raises(TokenloupeError, match="can't be written exactly"):
        convert(small("ranks"), output=tmp_path / "out")
    monkeypatch.setattr(converting, "every_pair", lambda pieces, known: [])
    with pytest.raises(TokenloupeError, match="can't be written exactly"):
        convert(small("sentencepiece"), output=tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_class_that_drops_rules_is_caught(real, monkeypatch, tmp_path, quick):
    monkeypatch.setattr(behaviour, "GENERIC", "GPT2Tokenizer")
    with pytest.raises(TokenloupeError, match="where AutoTokenizer gives"):
        convert(real("smollm2"), output=tmp_path)


def test_a_folders_chat_template_and_named_tokens_are_kept(text, tmp_path, quick):
    (base := tmp_path / "base").mkdir()
    (base / "tokenizer.json").write_bytes(small("byte-level").blueprint.data)
    (base / "tokenizer_config.json").write_text(
        json.dumps({"eos_token": {"content": "<s>"}, "model_max_length": 99})
    )
    (base / "chat_template.jinja").write_text(
        "{% for m in messages %}<turn>{{ m.content }}{{ eos_token }}{% endfor %}"
    )
    prune(base, text, size=400, output=tmp_path / "out")
    auto = AutoTokenizer.from_pretrained(tmp_path / "out")
    assert auto.apply_chat_template([{"role": "user", "content": "hi"}], tokenize=False) == "<turn>hi<s>"
    assert auto.model_max_length == 99


@pytest.mark.parametrize("name", ["mistral-v1", "mistral-v3", "mistral-v7", "llama3", "smollm2"])
def test_the_chat_template_gives_the_makers_prompt(name, real, tmp_path, quick):
    turns = [("system", "Answer in verse."), ("user", "Why?"), ("assistant", "So."), ("user", "And 茶?")]
    convert(real(name), output=tmp_path)
    auto, messages = AutoTokenizer.from_pretrained(tmp_path), [{"role": r, "content": c} for r, c in turns]
    written = auto.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    assert tuple(written) == chat.encode(real(name), [chat.Turn(*turn) for turn in turns]).ids


def test_a_gguf_model_is_extended(real, text, tmp_path, quick):
    gguf_files.from_json(tmp_path / "model.gguf", real("gpt2"), "gpt-2")
    report = extend(tmp_path / "model.gguf", text, add=50, output=tmp_path / "out")
    assert report.change[0] < -0.1 and load(tmp_path / "out").vocab_size == 50_257 + 50


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda real, **given: extend(real("bert-cased"), add=10, **given), "WordPiece.*no merges"),
        (lambda real, **given: extend(real("t5"), add=10, **given), "Unigram.*no merges"),
        (lambda real, **given: prune(real("bert-cased"), size=100, **given), "can't go below"),
        (lambda real, **given: prune("gpt2", size=1000, weights=True, **given), "without a model"),
        (lambda real, **given: train(like="no such base", size=10**9, **given), "up to 1,000,000"),
        (lambda real, **given: extend(small("ranks"), add=0, **given), "above 0"),
        (lambda real, **given: extend(small("ranks"), add=800, keep_size=True, **given), "can free"),
        (lambda real, **given: prune(small("ranks"), size=256, **given), "below 257"),
        (lambda real, **given: prune(small("ranks"), size=5000, **given), "only makes it smaller"),
        (lambda real, **given: train(like=small("ranks"), size=100, **given), "take 257 ids"),
        (lambda real, **given: train(like=small("ranks"), size=10**6, **given), "supports only"),
        (lambda real, sources, output: extend("byt5", f"{sources}:0", add=5, output=output), "weight"),
        (lambda real, **given: extend("byt5", add=5, save="", **given), "name"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(call, reason, real, text, tmp_path, quick):
    with pytest.raises(TokenloupeError, match=reason):
        call(real, sources=text, output=tmp_path / "out")
    assert not list(tmp_path.iterdir()) and not Workspace().tokenizer_names()


def test_a_cluster_writes_the_same_tokenizer(text, tmp_path, quick):
    with (
        scheduler(tmp_path) as (address, _),
        dask(tmp_path, "worker", address, "--nthreads", 1, "--no-nanny"),
    ):
        extend(small("byte-level"), text, add=100, output=tmp_path / "far", scheduler=address)
    extend(small("byte-level"), text, add=100, output=tmp_path / "near")
    assert (tmp_path / "far" / "tokenizer.json").read_bytes() == (
        tmp_path / "near" / "tokenizer.json"
    ).read_bytes()


def test_the_same_text_gives_the_same_result_however_it_is_saved(quick, tmp_path):
    frame = pd.DataFrame({"text": [line for line in invented(600) if "\n" not in line]})
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    frame.to_json(tmp_path / "b.jsonl.gz", orient="records", lines=True)
    frame.assign(source="x" * 200).to_parquet(tmp_path / "c.parquet")
    results = [
        extend("mistral-v1", tmp_path / name, add=20, output=tmp_path / name[0]).drop(columns="corpus")
        for name in ("a.jsonl", "b.jsonl.gz", "c.parquet")
    ]
    assert results[0].change_low.notna().all() and results[0].change.item() < 0
    for other in results[1:]:
        pd.testing.assert_frame_equal(other, results[0])
