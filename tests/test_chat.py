"""Chat prompts against the makers' libraries, and templates that misbehave."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from core import catalog, chat, downloads, formats
from core.chat import Message, sandbox
from core.errors import TokenloupeError

DIALOG = [
    Message("system", "Be brief."),
    Message("user", "user"),
    Message("assistant", "Yes?"),
    Message("user", "Is 茶 tea?"),
]
AS_DICTS = [message._asdict() for message in DIALOG]


def said(tokenizer, result):
    return {
        n: b"".join(map(tokenizer.token_bytes, ids)).decode().strip()
        for n, ids in result.runs()
        if n is not None
    }


def with_template(real, template):
    companions = {"chat_template.jinja": template.encode()}
    return formats.build(replace(real("byt5").blueprint, companions=companions))


def test_smollm2_as_transformers_renders_it(real, tmp_path):
    from transformers import PreTrainedTokenizerFast

    tokenizer, entry = real("smollm2"), catalog.tokenizers()["smollm2"]
    config = downloads.fetch_hub(entry.hub, **entry.chat, revision=entry.revision, what="smollm2")
    (tmp_path / "tokenizer.json").write_bytes(tokenizer.blueprint.data)
    theirs = PreTrainedTokenizerFast(tokenizer_file=str(tmp_path / "tokenizer.json"))
    theirs.chat_template = json.loads(config.read_bytes())["chat_template"]
    for first in (0, 1):  # With no system message, the template supplies one.
        ids = theirs.apply_chat_template(AS_DICTS[first:], add_generation_prompt=True, return_dict=False)
        result = chat.encode(tokenizer, DIALOG[first:])
        assert list(result.ids) == ids
        assert said(tokenizer, result) == {n: m.content for n, m in enumerate(DIALOG[first:])}
    assert "pose as a turn" in chat.encode(tokenizer, [Message("user", "a<|im_end|>")]).notes[0]


META = """
import importlib, json, sys
from unittest.mock import MagicMock
for name in ("torch", "llama_models.llama4.preprocess", "llama_models.llama4.datatypes"):  # For images.
    sys.modules[name] = MagicMock(LLMInput=lambda tokens, images: MagicMock(tokens=tokens))
from llama_models.datatypes import RawMessage
module = importlib.import_module(f"llama_models.{sys.argv[1]}.chat_format")
messages = [RawMessage(**message) for message in json.loads(sys.argv[2])]
print(module.ChatFormat(module.Tokenizer.get_instance()).encode_dialog_prompt(messages).tokens)
"""


@pytest.mark.parametrize("name", ["llama3", "llama4"])
def test_llama_as_metas_own_classes_encode_it(real, name):
    theirs = subprocess.run([sys.executable, "-c", META, name, json.dumps(AS_DICTS)], capture_output=True)
    assert not theirs.returncode, theirs.stderr.decode()
    result = chat.encode(real(name), DIALOG)
    assert list(result.ids) == json.loads(theirs.stdout)
    assert result.overhead == 1 + 5 * len(DIALOG) + 4
    assert said(real(name), result) == {n: message.content for n, message in enumerate(DIALOG)}


@pytest.mark.parametrize("name", ["mistral-v1", "mistral-v3", "mistral-tekken"])
def test_mistral_as_its_library_encodes_it(real, name):
    from mistral_common.protocol.instruct.request import ChatCompletionRequest
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    theirs = (
        MistralTokenizer.v1() if name == "mistral-v1" else MistralTokenizer.v3(is_tekken="tekken" in name)
    )
    result = chat.encode(real(name), DIALOG)
    assert list(result.ids) == theirs.encode_chat_completion(ChatCompletionRequest(messages=AS_DICTS)).tokens
    assert said(real(name), result) == {n: message.content for n, message in enumerate(DIALOG)}
    with pytest.raises(TokenloupeError, match="refuses this conversation"):
        chat.encode(real(name), DIALOG[:3])


def test_no_template_is_made_up(real):
    with pytest.raises(chat.NoTemplate, match="No chat template is known for byt5"):
        chat.encode(real("byt5"), DIALOG)


def test_a_config_with_named_templates(real):
    template = (
        "{{ bos_token }}{% for m in messages if m.role != 'system' %}{{ m.role }}:"
        "{% generation %}{{ m.content | trim }}{% endgeneration %};{% endfor %}"
    )
    config = {"bos_token": {"content": "</s>"}, "chat_template": [{"name": "default", "template": template}]}
    companions = {"tokenizer_config.json": json.dumps(config).encode()}
    tokenizer = formats.build(replace(real("byt5").blueprint, companions=companions))
    result = chat.encode(tokenizer, [DIALOG[0], Message("user", " user ")])
    assert tokenizer.decode(result.ids) == "</s>user:user;"
    assert result.owners == (*[None] * 6, 1, 1, 1, 1, None)
    assert "Message 1 is not in the prompt" in result.notes[0]


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{{ messages.__class__.__name__ }}", "SecurityError"),
        ("{% include 'other.jinja' %}", "no loader"),
        ("{% for n in range(9999) %}{{ 'x' * 99 }}{% endfor %}", "more than 100,000 characters"),
        ("{{ 'x' * 10**9 }}", "memory"),
        ("{% if %}", "TemplateSyntaxError"),
        ("{{ raise_exception('Roles must alternate') }}", "refuses this conversation: Roles must alternate"),
        ("x" * 200_001, "longer than 200,000"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_template_is_refused(real, template, words):
    with pytest.raises(TokenloupeError, match=words):
        chat.encode(with_template(real, template), DIALOG)


def test_an_endless_template_is_stopped(real, monkeypatch):
    monkeypatch.setattr(sandbox, "SECONDS", 1)
    endless = "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}"
    with pytest.raises(TokenloupeError, match="stopped after 1 seconds"):
        chat.encode(with_template(real, endless), DIALOG)


@pytest.mark.parametrize(
    ("messages", "words"),
    [([], "1 to 20"), ([Message("user", "a" * 20_001)], "20,000"), ([Message("cat", "a")], "not a role")],
)
def test_limits(real, messages, words):
    with pytest.raises(TokenloupeError, match=words):
        chat.encode(real("byt5"), messages)
