"""Whole requests in open models' formats, against transformers, mistral-common and openai-harmony."""

import json
import os
import pickle
import re
from functools import cache

import pytest
from jinja2 import TemplateError

from core import catalog, chat
from core.catalog import chat_formats
from core.chat import requests, sandbox, templates
from core.resolve import chat_models
from core.resolve.lookup import Resolver
from tests.chat.conversations import TOOLS, generated, with_parsed_arguments

FORMATS = chat_formats.chat_formats()
# One model of each template, in an order that loads each tokenizer once.
TEMPLATED = {m.chat: m for m in reversed(catalog.models()) if m.chat and FORMATS[m.chat].url}
ASKED = [{"role": "user", "content": "Tea?"}]
TURN = [*ASKED, {"role": "assistant", "content": "Yes."}]
TWO_CALLS = next(
    request
    for request in generated(200)
    if [len(m.get("tool_calls", [])) for m in request["messages"]] == [0, 2, 0, 0]
)


@cache
def transformers_of(tokenizer):
    from tokenizers import Tokenizer, models
    from transformers import PreTrainedTokenizerFast

    backend = Tokenizer.from_buffer(tokenizer.blueprint.data) if tokenizer else Tokenizer(models.BPE())
    return PreTrainedTokenizerFast(tokenizer_object=backend)


def on_the_fixed_date(template):
    return re.sub(
        r'strftime_now\("(.*?)"\)', lambda call: f'"{requests.FIXED_DATE.strftime(call[1])}"', template
    )


def as_transformers(tokenizer, format_, record):
    """The ids from apply_chat_template. Loading a vocabulary is slow, so most encode its text themselves."""
    whole = tokenizer.name in ("qwen2.5", "phi-3", "deepseek-r1")
    messages, tools = record["messages"], record.get("tools")
    result = transformers_of(tokenizer if whole else None).apply_chat_template(
        messages if "DeepSeek-R1" in format_.source else with_parsed_arguments(messages),
        tools=tools,
        chat_template=on_the_fixed_date((tools and format_.tools_template) or format_.template),
        add_generation_prompt=messages[-1]["role"] != "assistant",
        tokenize=whole,
        return_dict=False,
        **format_.variables,
    )
    return result if whole else templates.tokenizer_for(tokenizer, format_).encode(result, special=True)


def test_every_template_has_a_model():
    assert TEMPLATED.keys() == {key for key, entry in FORMATS.items() if entry.url}


@pytest.mark.parametrize("found", sorted(TEMPLATED.values(), key=lambda m: m.tokenizer), ids=lambda m: m.chat)
def test_templates_count_as_apply_chat_template(model, found):
    tokenizer, format_ = model(found.name)
    records, taken = list(generated(16)), 0
    read = [chat.read_request(json.dumps(record)) for record in records]
    prompts = chat.write(tokenizer, pickle.loads(pickle.dumps(format_)), read)
    for record, request, ours in zip(records, read, prompts, strict=True):
        try:
            ids = as_transformers(tokenizer, format_, record)
        except TemplateError:
            assert isinstance(ours, chat.Refusal)
            continue
        assert ours.ids == ids
        taken += 1
        if not request.tools:  # The content is the messages' text, give or take a token at each edge.
            alone = sum(len(tokenizer.encode(message.content)) for message in request.messages)
            assert abs(chat.encode(tokenizer, request, format_).content - alone) <= 2 * len(
                request.messages
            ), record
            assert ours.dropped == ()
    assert taken >= 8


def test_kimis_tool_call_and_thinking_tokens_are_whole(model):
    tokenizer, format_ = model("kimi-k2")
    assert {163595, 163597, 163598, 163599} <= set(
        chat.encode(tokenizer, chat.read_request(TWO_CALLS), format_).ids
    )
    tokenizer, format_ = model("kimi-k2-thinking")
    dialog = [chat.Turn("user", "a"), chat.Turn("assistant", "b"), chat.Turn("user", "c")]
    assert {163606, 163607} <= set(chat.encode(tokenizer, dialog, format_).ids)


@pytest.mark.parametrize("name", ["mistral-v2", "mistral-large-2407", "mistral-large-2411", "mistral-nemo"])
def test_mistral_counts_as_mistral_common(written, name):
    import mistral_common
    from mistral_common.protocol.instruct.request import ChatCompletionRequest
    from mistral_common.protocol.instruct.validator import ValidationMode
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    path = f"{mistral_common.__path__[0]}/../{catalog.find_tokenizer(name).file}"
    theirs = {
        last: MistralTokenizer.from_file(path, mode)
        for last, mode in ((False, ValidationMode.test), (True, ValidationMode.finetuning))
    }
    records = list(generated(16, seed=1))
    for record, ours in zip(records, written(name, *records), strict=True):
        names = {c["id"]: c["function"]["name"] for m in record["messages"] for c in m.get("tool_calls", [])}
        messages = [
            m | {"name": names[m["tool_call_id"]]} if m["role"] == "tool" else m for m in record["messages"]
        ]
        request = ChatCompletionRequest(messages=messages, tools=record.get("tools"))
        expected = theirs[messages[-1]["role"] == "assistant"].encode_chat_completion(request).tokens
        assert ours.ids == expected
        assert not ours.dropped or name == "mistral-v2"  # It drops the calls before the last question.


def test_mistral_takes_openais_call_ids_and_strict_tools(written):
    longer = (
        json.dumps(TWO_CALLS)
        .replace('id": "', 'id": "call_x7')
        .replace('"parameters"', '"strict": true, "parameters"')
    )
    own, openais = written("mistral-nemo", TWO_CALLS, longer)
    assert openais.ids == own.ids


def test_gpt_oss_counts_as_openai_harmony(model, written, tmp_path, monkeypatch):
    import openai_harmony as h

    tokenizer, _ = model("gpt-oss")
    records = list(generated(16, seed=2))
    counts = written("gpt-oss", *records)
    (tmp_path / "o200k_base.tiktoken").write_bytes(tokenizer.blueprint.data)
    monkeypatch.setenv("TIKTOKEN_ENCODINGS_BASE", str(tmp_path))
    encoding, new = h.load_harmony_encoding("HarmonyGptOss"), h.Message.from_role_and_content
    for record, ours in zip(records, counts, strict=True):
        first, developer, names = record["messages"][0], h.DeveloperContent.new(), {}
        turns = [
            new(h.Role.SYSTEM, h.SystemContent.new().with_conversation_start_date(str(requests.FIXED_DATE)))
        ]
        if first["role"] == "system":
            developer.with_instructions(first["content"])
        if "tools" in record:
            developer.with_function_tools([h.ToolDescription(**tool["function"]) for tool in TOOLS])
        turns += [new(h.Role.DEVELOPER, developer)] if developer.instructions or developer.tools else []
        for message in record["messages"]:
            for call in message.get("tool_calls", []):
                names[call["id"]] = f"functions.{call['function']['name']}"
                turn = new(h.Role.ASSISTANT, call["function"]["arguments"]).with_channel("commentary")
                turns.append(turn.with_recipient(names[call["id"]]).with_content_type("json"))
            if message["role"] == "tool":
                author = h.Author.new(h.Role.TOOL, names[message["tool_call_id"]])
                turn = h.Message.from_author_and_content(author, message["content"])
                turns.append(turn.with_channel("commentary").with_recipient("assistant"))
            elif message["role"] == "user":
                turns.append(new(h.Role.USER, message["content"]))
            elif message["role"] == "assistant" and message["content"]:
                turns.append(new(h.Role.ASSISTANT, message["content"]).with_channel("final"))
        conversation = h.Conversation.from_messages(turns)
        if record["messages"][-1]["role"] == "assistant":
            expected = encoding.render_conversation_for_training(conversation)
        else:
            expected = encoding.render_conversation_for_completion(conversation, h.Role.ASSISTANT)
        assert (ours.ids, ours.dropped) == (expected, ())


def test_harmony_and_the_repositorys_template_agree_on_a_plain_chat(written):
    dialog = [{"role": role, "content": "Tea?"} for role in ("user", "assistant", "user")]
    assert written("gpt-oss", dialog)[0].ids == written("gpt-oss-20b", dialog)[0].ids


def test_harmony_takes_any_effort_and_leaves_the_environment_alone(written, monkeypatch):
    monkeypatch.setattr(os, "putenv", lambda *_: pytest.fail("The environment was changed."))
    prompts = written("gpt-oss", *({"messages": ASKED, "reasoning_effort": e} for e in ("none", "xhigh")))
    monkeypatch.undo()
    assert b"Reasoning: low" in prompts[0].data and b"Reasoning: high" in prompts[1].data


@pytest.mark.parametrize(
    "name", ["gpt-oss-20b", "gpt-oss", TEMPLATED["command-r-tools"].name, "mistral-nemo", "deepseek-v3.2"]
)
def test_a_tool_needs_only_a_name(written, name):
    tools = [
        {"name": "ring_bell"},
        {"name": "f", "parameters": {"type": "object", "properties": {"a": {"type": "string"}}}},
    ]
    [prompt] = written(
        name, {"messages": ASKED, "tools": tools}, as_bytes=name not in ("gpt-oss", "mistral-nemo")
    )
    assert b"ring_bell" in prompt.data and prompt.dropped == ()


def test_gpt_oss_takes_text_and_reasoning_beside_a_call(written):
    asked, calling, result, _ = TWO_CALLS["messages"]
    calling = calling | {
        "content": "One moment.",
        "reasoning": "Look it up.",
        "tool_calls": calling["tool_calls"][:1],
    }
    [prompt] = written("gpt-oss-20b", [asked, calling, result], as_bytes=True)
    assert b"Look it up.\nOne moment." in prompt.data


@pytest.mark.parametrize("name", ["qwen3", "gpt-oss-20b", "glm-4.6", "gemma4", "deepseek-reasoner"])
def test_reasoning_reaches_a_template_under_any_name(written, name):
    asked, calling, *results = TWO_CALLS["messages"]
    fields = ("reasoning", "reasoning_content", "thinking")
    records = (
        TWO_CALLS | {"messages": [asked, calling | {field: "Look it up."}, *results]} for field in fields
    )
    [data] = {prompt.data for prompt in written(name, *records, as_bytes=True)}
    assert b"Look it up." in data


@pytest.mark.parametrize(
    ("name", "record", "dropped"),
    [
        ("qwen2.5", TWO_CALLS, set()),
        ("gpt-oss-20b", TWO_CALLS, {"tool_calls"}),
        ("deepseek-v3.1", TWO_CALLS, {"tools"}),
        ("phi-3.5", TWO_CALLS, {"tools", "tool_calls", "tool"}),
        ("gemma3", {"messages": ASKED, "tools": TOOLS}, {"tools"}),
        (
            "qwen3",
            {"messages": ASKED, "documents": [{"text": "a"}], "format": {"type": "object"}},
            {"documents", "response_format"},
        ),
        ("deepseek-v4", {"messages": ASKED, "format": {"type": "object"}}, set()),
        ("gpt-oss-20b", [*TURN * 9, {"role": "system", "content": "user"}, *TURN * 9, *ASKED], {"system"}),
    ],
)
def test_what_a_format_drops_is_found(written, name, record, dropped):
    assert set(written(name, record, as_bytes=True)[0].dropped) == dropped


def test_an_unknown_template_is_probed_once_for_a_growing_history(real, monkeypatch):
    format_ = chat.ChatFormat("a test", template="{% for m in messages[1:] %}{{ m.content }}{% endfor %}")
    history = [chat.read_request([*TURN * n, *ASKED]) for n in range(3, 40)]
    rendered, render = [], sandbox.render
    monkeypatch.setattr(sandbox, "render", lambda text, own: rendered.extend(own) or render(text, own))
    assert {prompt.dropped for prompt in chat.write(real("byt5"), format_, history)} == {("user",)}
    assert len(rendered) == len(history) + 1


@pytest.mark.parametrize(
    ("name", "logged", "fixed"),
    [("llama-3.2-3b-instruct", b"04 Mar 2024", b"15 Jan 2025"), ("gpt-oss", b"2024-03-04", b"2025-01-15")],
)
def test_the_date_is_the_records_or_a_fixed_one(written, name, logged, fixed):
    dated, undated = written(name, {"messages": ASKED, "timestamp": "2024-03-04T10:00:00Z"}, ASKED)
    assert logged in dated.data and fixed in undated.data


@pytest.mark.parametrize("name", ["qwen3", "gemma3", "llama3", "mistral-nemo", "gpt-oss"])
def test_a_prefill_ends_with_its_words(written, name):
    record = {"messages": [*ASKED, {"role": "assistant", "content": "It is"}], "continue_final_message": True}
    assert written(name, record, as_bytes=name in ("qwen3", "gemma3"))[0].data.endswith(b"It is")


def test_deepseeks_flash_adds_79_tokens_unless_thinking_is_off(written):
    usual, off = written("deepseek-v4-flash", ASKED, {"messages": ASKED, "thinking": {"type": "disabled"}})
    assert usual.tokens - 79 == off.tokens == written("deepseek-chat", ASKED)[0].tokens


def test_a_request_can_switch_thinking_off(written):
    record = {"messages": [{"role": "user", "content": "a"}]}
    thinking, not_thinking = written(
        "qwen3", record, record | {"chat_template_kwargs": {"enable_thinking": False}}
    )
    assert not_thinking.tokens == thinking.tokens + 4


def test_models_of_one_tokenizer_keep_their_own_formats(model):
    names = ("llama3", "Llama 3.1 8B Instruct", "llama-3.2-3b-instruct")
    assert [model(name)[0].name for name in names] == ["llama3"] * 3
    found = [chat_models.locate_model(Resolver(), name) for name in names]
    assert [each.name for each in found] == list(names)
    assert len({each.format.fingerprint for each in found}) == 3
    assert found[0].format.encoder == "llama3"


def test_deepseeks_api_bills_no_tools_that_may_not_be_called(model):
    tokenizer, format_ = model("deepseek-chat")
    records = ASKED, *({"messages": ASKED, "tools": TOOLS, "tool_choice": each} for each in ("none", "auto"))
    bare, forbidden, allowed = chat.count(tokenizer, format_, list(map(chat.read_request, records)))
    assert forbidden.shares == bare.shares and not forbidden.prompt.dropped
    assert allowed.tokens > bare.tokens + 100
