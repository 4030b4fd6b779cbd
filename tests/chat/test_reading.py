"""One conversation, in each shape that people log it in."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import TokenloupeError
from core.chat import ChatFormat, count, read_request, reading, responses

SCHEMA = {"type": "object", "properties": {"port": {"type": "string"}}}
FUNCTION = {"name": "find", "description": "Find it.", "parameters": SCHEMA}
ARGUMENTS = {"port": "Óban"}
CALL = {"name": "find", "arguments": json.dumps(ARGUMENTS, ensure_ascii=False)}
OPENAI = {
    "model": "any",
    "tools": [{"type": "function", "function": FUNCTION}],
    "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Ferry?"},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "c1", "type": "function", "function": CALL}],
        },
        {"role": "tool", "tool_call_id": "c1", "content": "At six."},
    ],
}
ANTHROPIC = {
    "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
    "tools": [{"name": "find", "description": "Find it.", "input_schema": SCHEMA}],
    "messages": [
        {"role": "user", "content": [{"type": "text", "text": "Ferry?"}]},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c1", "name": "find", "input": ARGUMENTS}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "At six."}]},
    ],
}
RESPONSES = {
    "model": "any",
    "instructions": "Be brief.",
    "tools": [{"type": "function", **FUNCTION}],
    "input": [
        {"role": "user", "content": [{"type": "input_text", "text": "Ferry?"}]},
        {"type": "function_call", "id": "fc_1", "call_id": "c1", **CALL},
        {"type": "function_call_output", "call_id": "c1", "output": "At six."},
    ],
}
SHAPES = {
    "responses": RESPONSES,
    "responses batch": {"custom_id": "1", "url": "/v1/responses", "body": RESPONSES},
    "batch": {"custom_id": "1", "method": "POST", "url": "/v1/chat/completions", "body": OPENAI},
    "text": json.dumps(OPENAI),
    "cells": {key: json.dumps(OPENAI[key]) for key in ("messages", "tools")},
    "functions": {
        "functions": [FUNCTION],
        "messages": [
            {"role": "developer", "content": "Be brief."},
            {"role": "User", "content": "Ferry?", "tool_calls": None},
            {"role": "assistant", "function_call": CALL, "weight": 0},
            {"role": "function", "name": "find", "content": "At six."},
        ],
    },
    "anthropic": ANTHROPIC,
    "anthropic batch": {"custom_id": "1", "params": ANTHROPIC},
    "sharegpt": {
        "system": "Be brief.",
        "tools": json.dumps([FUNCTION]),
        "conversations": [
            {"from": "human", "value": "Ferry?"},
            {"from": "function_call", "value": json.dumps({"name": "find", "arguments": ARGUMENTS})},
            {"from": "observation", "value": "At six."},
        ],
    },
}


def gist(request):
    return [(m.role, m.content, [call[:2] for call in m.calls]) for m in request.messages], request.tools


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_reads_alike(shape):
    request = read_request(SHAPES[shape])
    assert gist(request) == gist(read_request(OPENAI))
    assert (request.text, request.wants_reply, request.notes) == ("Be brief.\nFerry?\nAt six.", True, ())
    assert request.answered_calls()[3].parsed == ARGUMENTS


def test_no_reply_is_prompted_after_the_assistant():
    assert not read_request([{"from": "human", "value": "a"}, {"from": "gpt", "value": "b"}]).wants_reply


def test_what_is_left_out_is_said():
    parts = [{"type": "text", "text": "See"}, {"type": "image_url", "image_url": {}}, {"type": "input_audio"}]
    request = read_request(
        {
            "messages": [{"role": "user", "content": parts}],
            "tools": [{"type": "web_search_20250305", "name": "web_search"}],
            "response_format": {"type": "json_schema", "json_schema": {"name": "answer"}},
        }
    )
    assert (request.text, request.left_out, request.tools) == ("See", 2, ())
    assert set(request.notes) == {reading.MEDIA_NOTE, reading.HOSTED_TOOL_NOTE, reading.SCHEMA_NOTE}


def test_responses_calls_join_their_turn_and_stored_turns_are_named():
    request = read_request(
        {
            "conversation": "conv_1",
            "reasoning": {"effort": "low"},
            "text": {"format": {"type": "json_schema", "name": "answer", "schema": SCHEMA}},
            "input": [
                {"type": "reasoning", "encrypted_content": "abc"},
                {
                    "type": "message",
                    "role": "assistant",
                    "content": [{"type": "output_text", "text": "Wait."}],
                },
                *({"type": "function_call", "call_id": id_, **CALL} for id_ in "ab"),
                *({"type": "function_call_output", "call_id": id_, "output": id_} for id_ in "ba"),
            ],
        }
    )
    assert [(m.role, m.content, len(m.calls)) for m in request.messages] == [
        ("assistant", "Wait.", 2),
        ("tool", "b", 0),
        ("tool", "a", 0),
    ]
    assert [call.id for call in request.answered_calls().values()] == ["b", "a"]
    assert request.options == {"reasoning_effort": "low"}
    assert set(request.notes) == {responses.STORED_NOTE, responses.ITEMS_NOTE, reading.SCHEMA_NOTE}


@pytest.mark.parametrize("text", ["Ferry?", '[{"type": "ferry"}]'])
def test_a_responses_input_may_be_plain_text(text):
    expected = read_request([{"role": "user", "content": text}])
    assert read_request({"model": "gpt-5", "input": text}) == expected
    assert read_request({"url": "/v1/responses", "body": {"input": text, "new_option": 1}}) == expected


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ("Hello", "not JSON"),
        ({"instruction": "a", "input": "b", "output": "c"}, "no `messages` or `conversations`"),
        ({"model": "m", "instruction": "a", "input": "b"}, "no `messages`"),
        ({"model": "text-embedding-3-small", "input": "b"}, "no `messages`"),
        ({"url": "/v1/moderations", "body": {"model": "m", "input": "b"}}, "no `messages`"),
        ({"input": [{"type": "text", "text": "b"}]}, "not a list with a message"),
        ({"messages": []}, "not a list with a message"),
        (["a"], "Message 1: It is not an object"),
        (
            [{"role": "user", "content": "a"}, {"role": "cat", "content": "a"}],
            "Message 2: 'cat' is not a role",
        ),
        ([{"role": "user", "text": "a"}], "no `content` or `value`"),
        ([{"role": "assistant", "tool_calls": [{"function": {}}]}], "has no name"),
        ({"messages": [{"role": "user", "content": "a"}], "tools": "[{"}, "`tools` is not JSON"),
    ],
)
def test_a_bad_record_is_named(record, words):
    with pytest.raises(TokenloupeError, match=words):
        read_request(record)


KEYS = "messages role content type text tool_calls function name arguments tools system body from value input"
WORDS = "user assistant tool function_call text tool_use tool_result thinking function [] \ud83c"
VALUES = st.recursive(
    st.none() | st.integers(0, 1) | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=8,
)
MESSAGES = st.fixed_dictionaries(
    {"role": st.sampled_from(WORDS.split()[:4]), "content": VALUES}, optional={"tool_calls": VALUES}
)
ITEMS = st.fixed_dictionaries(
    {"type": st.sampled_from(["function_call", "function_call_output"]) | VALUES},
    optional=dict.fromkeys(["name", "arguments", "call_id", "output"], VALUES),
)


@given(
    st.fixed_dictionaries(
        {"messages": st.lists(MESSAGES, max_size=2)}, optional={"tools": VALUES, "system": VALUES}
    )
    | st.fixed_dictionaries({"input": st.lists(MESSAGES | ITEMS, max_size=3)}, optional={"text": VALUES})
)
def test_any_json_is_counted_or_refused(real, record):
    try:
        request = read_request(record)
    except TokenloupeError as error:
        assert str(error).endswith(".")
        return
    [counted] = count(real("byt5"), ChatFormat("a test", template="{{ messages | tojson }}"), [request])
    assert 0 < counted.template_tokens <= counted.tokens
