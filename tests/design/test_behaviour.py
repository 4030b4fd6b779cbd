"""A written folder is called as its base was. AutoTokenizer on the base is the judge."""

import json
from pathlib import Path

import pytest
from transformers import AutoTokenizer

from core import convert, extend, prune
from core.design import behaviour
from core.errors import TokenloupeError, TokenloupeWarning
from tests.design.material import small

TEXTS, PAIRS = ["the boat", "the boat is late " * 300], ["tea", "we see"]
CHAT = [{"role": "user", "content": "When?"}, {"role": "assistant", "content": "At ten."}]
TOOLS = [{"type": "function", "function": {"name": "ferry_times", "description": "Times.", "parameters": {}}}]
HUB = {"roberta": "FacebookAI/roberta-base", "t5": "google-t5/t5-small"}
HUB |= {"bert-cased": "google-bert/bert-base-cased"}


def called(auto):
    batch = auto(TEXTS, PAIRS, padding=True, truncation=True)
    roles = auto.pad_token, auto.mask_token, auto.unk_token, auto.cls_token, auto.sep_token, auto.eos_token
    return dict(batch), roles, auto.decode(batch["input_ids"][0])


def base_folder(path, **config):
    path.mkdir()
    (path / "tokenizer.json").write_bytes(small("byte-level").blueprint.data)
    (path / "tokenizer_config.json").write_text(json.dumps(config))
    return path


@pytest.mark.parametrize("name", [*HUB, HUB["t5"], "cross-encoder/ms-marco-MiniLM-L6-v2"])
def test_an_encoder_pads_truncates_and_pairs_as_on_the_hub(name, tmp_path, quick):
    convert(name, output=tmp_path)
    new, old = (called(AutoTokenizer.from_pretrained(each)) for each in (tmp_path, HUB.get(name, name)))
    assert new == old and len(new[0]["input_ids"][0]) == 512


def test_named_tokens_and_named_templates_survive_pruning_in_place(text, tmp_path, quick):
    named = {"eos_token": "<s>", "eot_token": "<turn>", "extra_special_tokens": {"image_token": "the"}}
    base = base_folder(tmp_path / "base", **named, padding_side="left")
    (base / "chat_template.jinja").write_text(
        "{% for m in messages %}{{ m.content + eot_token }}{% endfor %}"
    )
    (base / "additional_chat_templates").mkdir()
    (base / "additional_chat_templates/tool_use.jinja").write_text("{{ image_token }}{{ tools | tojson }}")
    old = AutoTokenizer.from_pretrained(base)
    prune(base, text, size=300, output=base, replace=True)
    new = AutoTokenizer.from_pretrained(base)
    for tools in (None, TOOLS):
        prompts = [auto.apply_chat_template(CHAT, tools=tools, tokenize=False) for auto in (old, new)]
        assert prompts[0] == prompts[1]
    assert (len(new), new.image_token, new.padding_side) == (300, "the", "left")


@pytest.mark.parametrize(
    ("name", "eos"), [("qwen3", "<|im_end|>"), ("llama3", "<|eot_id|>"), ("gemma3", "<end_of_turn>")]
)
def test_a_chat_model_pads_takes_tools_and_ends_its_turn_with_eos(name, eos, real, tmp_path, quick):
    convert(real(name), output=tmp_path)
    auto = AutoTokenizer.from_pretrained(tmp_path)
    assert auto.eos_token == eos and auto.eos_token_id in auto.apply_chat_template(CHAT)["input_ids"][-2:]
    assert auto.pad_token != eos and list(auto(TEXTS, padding=True)) == ["input_ids", "attention_mask"]
    assert name == "gemma3" or "ferry_times" in auto.apply_chat_template(CHAT, tools=TOOLS, tokenize=False)


def test_the_check_sees_a_config_that_overrides_the_class(text, tmp_path, quick):
    (tmp_path / "config.json").write_text('{"model_type": "qwen2"}')
    with pytest.raises(TokenloupeError, match=r"config\.json.*Qwen2Tokenizer"):
        extend(small("sentencepiece"), text, add=5, output=tmp_path, replace=True)
    assert [path.name for path in tmp_path.iterdir()] == ["config.json"]


def test_the_check_sees_a_lost_setting(monkeypatch, tmp_path, quick):
    base = base_folder(tmp_path / "base", model_input_names=["input_ids", "token_type_ids", "attention_mask"])
    written = behaviour.config_of_class
    monkeypatch.setattr(
        behaviour, "config_of_class", lambda *given: written(*given) | {"model_input_names": ["input_ids"]}
    )
    with pytest.raises(TokenloupeError, match="where the base gives"):
        convert(base, output=tmp_path / "out")


def test_the_check_renders_chats_as_transformers_does(tmp_path):
    template = "{{ tools | tojson }}{% for m in messages %}{{ m.role + m.content + eos_token }}{% endfor %}"
    auto = AutoTokenizer.from_pretrained(
        base_folder(tmp_path / "base", eos_token="<s>", chat_template=template)
    )
    seen = behaviour.observe(auto)
    for call, tools in (("apply_chat_template", None), ("apply_chat_template(tools=…)", behaviour._TOOLS)):
        assert seen[call] == (
            auto.apply_chat_template(behaviour._TURNS, tools, tokenize=False),
            ["…", "<s>"] * 3,
        )


def test_text_that_a_design_leaves_out_is_warned_of(text, tmp_path, quick):
    late = json.dumps({"text": "tea", "reply": "The ferry was late again."})
    (source := tmp_path / "late.jsonl").write_text(Path(text).read_text("utf-8") + late, "utf-8")
    with pytest.warns(TokenloupeWarning, match="'reply'"):
        extend(small("byte-level"), source, add=5, output=tmp_path / "out")
