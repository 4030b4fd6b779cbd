"""One conversation, in each shape that people log it in."""

import json
from datetime import UTC, datetime
from functools import reduce

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from core import TokenloupeError
from core.chat import ChatFormat, Prompt, Usage, catalog_format, read_request, write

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
GEMINI = {
    "systemInstruction": {"parts": [{"text": "Be brief."}]},
    "tools": [
        {
            "functionDeclarations": [
                {"name": "find", "description": "Find it.", "parametersJsonSchema": SCHEMA}
            ]
        }
    ],
    "contents": [
        {"parts": [{"text": "Ferry?"}]},
        {"role": "model", "parts": [{"functionCall": {"name": "find", "args": ARGUMENTS}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "find", "response": "At six."}}]},
    ],
}
BEDROCK = {
    "system": [{"text": "Be brief."}, {"cachePoint": {"type": "default"}}],
    "toolConfig": {
        "tools": [{"toolSpec": {"name": "find", "description": "Find it.", "inputSchema": {"json": SCHEMA}}}]
    },
    "messages": [
        {"role": "user", "content": [{"text": "Ferry?"}]},
        {
            "role": "assistant",
            "content": [{"toolUse": {"toolUseId": "c1", "name": "find", "input": ARGUMENTS}}],
        },
        {"role": "user", "content": [{"toolResult": {"toolUseId": "c1", "content": [{"text": "At six."}]}}]},
    ],
}
OTEL = {
    "gen_ai.system_instructions": json.dumps([{"type": "text", "content": "Be brief."}]),
    "gen_ai.tool.definitions": [{"type": "function", **FUNCTION}],
    "gen_ai.input.messages": [
        {"role": "user", "parts": [{"type": "text", "content": "Ferry?"}]},
        {
            "role": "assistant",
            "parts": [{"type": "tool_call", "id": "c1", "name": "find", "arguments": ARGUMENTS}],
        },
        {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "At six."}]},
    ],
}
LANGCHAIN = {
    "System": {"content": "Be brief."},
    "Human": {"content": "Ferry?", "additional_kwargs": {}, "id": "m1"},
    "AI": {
        "content": [{"type": "tool_use", "id": "c1", "name": "find", "input": ARGUMENTS}],
        "tool_calls": [{"name": "find", "args": ARGUMENTS, "id": "c1", "type": "tool_call"}],
        "response_metadata": {"model_name": "any"},
    },
    "Tool": {"content": "At six.", "tool_call_id": "c1", "status": "success"},
}
NAMED = {"toolCallId": "c1", "toolName": "find"}


def flat(value, path):
    """As OpenTelemetry's attributes hold a list."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in flat(item, f"{path}.{name}").items()}


SHAPES = {
    "openai": OPENAI,
    "gemini": GEMINI,
    "gemini sdk": {
        "contents": GEMINI["contents"],
        "config": {"system_instruction": "Be brief.", "tools": GEMINI["tools"]},
    },
    "bedrock": BEDROCK,
    "bedrock log": {
        "modelId": "any",
        "input": {"inputContentType": "application/json", "inputBodyJson": BEDROCK},
    },
    "litellm": {"messages": OPENAI["messages"], "model_parameters": {"tools": OPENAI["tools"]}},
    "langfuse": {"type": "GENERATION", "input": json.dumps(OPENAI)},
    "langfuse with langchain": {
        "input": [*OPENAI["messages"], {"role": "tool", "content": OPENAI["tools"][0]}]
    },
    "langchain": {
        "tools": [FUNCTION],
        "messages": [{"type": kind.lower(), "data": data} for kind, data in LANGCHAIN.items()],
    },
    "langsmith": {
        "extra": {"invocation_params": {"tools": OPENAI["tools"]}},
        "inputs": {
            "messages": [
                [
                    {"lc": 1, "type": "constructor", "id": ["langchain", f"{kind}Message"], "kwargs": data}
                    for kind, data in LANGCHAIN.items()
                ]
            ]
        },
    },
    "otel": {"name": "chat", "attributes": OTEL},
    "otlp": {
        "attributes": [
            {"key": key, "value": {"stringValue": value if isinstance(value, str) else json.dumps(value)}}
            for key, value in OTEL.items()
        ]
    },
    "openllmetry": flat(OPENAI["messages"], "gen_ai.prompt")
    | flat([FUNCTION | {"parameters": json.dumps(SCHEMA)}], "llm.request.functions"),
    "openinference": flat([{"message": message} for message in OPENAI["messages"]], "llm.input_messages")
    | {"llm.tools.0.tool.json_schema": json.dumps(OPENAI["tools"][0])},
    "vercel": {
        "system": "Be brief.",
        "tools": {"find": {"description": "Find it.", "inputSchema": SCHEMA}},
        "prompt": [
            {"role": "user", "content": "Ferry?"},
            {"role": "assistant", "content": [{"type": "tool-call", **NAMED, "input": ARGUMENTS}]},
            {
                "role": "tool",
                "content": [{"type": "tool-result", **NAMED, "output": {"type": "text", "value": "At six."}}],
            },
        ],
    },
    "vercel ui with mcp": {
        "system": "Be brief.",
        "tools": {
            "tools": [{"name": "find", "title": "Finder", "description": "Find it.", "inputSchema": SCHEMA}]
        },
        "messages": [
            {"id": "m1", "role": "user", "content": "Ferry?", "parts": [{"type": "text", "text": "Ferry?"}]},
            {
                "role": "assistant",
                "parts": [
                    {"type": "step-start"},
                    {"type": "tool-find", "toolCallId": "c1", "input": ARGUMENTS, "output": "At six."},
                ],
            },
        ],
    },
    "trl": {"prompt": OPENAI["messages"][:2], "completion": OPENAI["messages"][2:], "tools": OPENAI["tools"]},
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
    assert (request.text, request.ending, request.notes) == ("Be brief.\nFerry?\nAt six.", "reply", ())
    assert request.answered_calls()[3].parsed == ARGUMENTS


ASKED = [{"role": "user", "content": "Ferry?"}]
ANSWER = {"role": "assistant", "content": "At six."}


@pytest.mark.parametrize(
    ("record", "ending"),
    [
        ([{"from": "human", "value": "a"}, {"from": "gpt", "value": "b"}], "closed"),
        ({"messages": [*ASKED, ANSWER], "model": "gpt-4o", "response": "At six."}, "closed"),
        ({"messages": [*ASKED, ANSWER], "continue_final_message": True}, "prefill"),
        ([*ASKED, ANSWER | {"prefix": True}], "prefill"),
        ({"messages": ASKED, "add_generation_prompt": False}, "closed"),
        (
            {"request": {"messages": [*ASKED, ANSWER], "model": "gpt-4o"}, "usage": {"prompt_tokens": 9}},
            "reply",
        ),
        ({"messages": [*ASKED, ANSWER], "model": "claude-opus-4-1", "response": " Or seven."}, "prefill"),
    ],
)
def test_how_a_prompt_ends(record, ending):
    assert read_request(record).ending == ending


def test_alpaca_and_plain_pairs_are_chats():
    alpaca = {"system": "S", "history": [["a", "b"]], "instruction": "Add.", "input": "1, 2", "output": ""}
    request = read_request(alpaca)
    assert [m.content for m in request.messages] == ["S", "a", "b", "Add.\n1, 2", ""]
    assert (request.ending, request.reply, request.notes) == ("closed", (), ())
    assert read_request({"prompt": "Ferry?", "completion": "At six."}) == read_request([*ASKED, ANSWER])


@pytest.mark.parametrize(
    "message",
    [
        *({key: "Hm.", "content": "Yes."} for key in ("reasoning", "reasoning_content", "thinking")),
        {
            "reasoning": "Hm.",
            "reasoning_details": [{"type": "reasoning.text", "text": "Hm."}],
            "content": "Yes.",
        },
        {
            "content": [
                {"type": "thinking", "thinking": "Hm.", "signature": "x"},
                {"type": "text", "text": "Yes."},
            ]
        },
        {"content": [{"type": "reasoning", "text": "Hm."}, "Yes."]},
        {"parts": [{"thought": True, "text": "Hm."}, {"text": "Yes."}]},
        {"content": [{"reasoningContent": {"reasoningText": {"text": "Hm."}}}, {"text": "Yes."}]},
        {"content": "Yes.", "additional_kwargs": {"reasoning_content": "Hm."}},
    ],
)
def test_reasoning_is_read_under_any_name(message):
    request = read_request([*ASKED, {"role": "assistant"} | message])
    assert (request.messages[1].reasoning, request.messages[1].content, request.notes) == ("Hm.", "Yes.", ())


@pytest.mark.parametrize(
    "fields",
    [
        {"response_format": {"type": "json_schema", "json_schema": {"schema": SCHEMA, "strict": True}}},
        {"output_config": {"format": {"type": "json_schema", "schema": SCHEMA}}},
        {"output_format": {"type": "json_schema", "schema": SCHEMA}},
        {"format": SCHEMA},
        {"messages": None, "contents": "Ferry?", "generationConfig": {"responseSchema": SCHEMA}},
    ],
)
def test_a_schema_for_the_reply_is_read(fields):
    assert read_request({"messages": ASKED} | fields).schema == {"schema": SCHEMA}


def test_what_is_left_out_is_named_as_what_it_is():
    seen = [{"type": "text", "text": "See"}, {"type": "image_url", "image_url": {}}]
    searched = [
        {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "tides"}},
        {"type": "web_search_tool_result", "tool_use_id": "s1", "content": [{"type": "web_search_result"}]},
    ]
    request = read_request(
        {
            "messages": [
                {"role": "user", "content": seen, "images": ["a"]},
                {"role": "assistant", "content": searched},
            ],
            "tools": [{"type": "web_search_20250305", "name": "web_search"}, {"googleSearch": {}}],
            "earlier": [ANSWER],
        }
    )
    assert (request.text, request.tools, request.messages[1].calls[0].parsed) == (
        "See",
        (),
        {"query": "tides"},
    )
    assert request.media == ("messages.content.image_url", "messages.images")
    assert request.uncounted == (
        "earlier",
        "messages.content.web_search_result",
        "tools.googleSearch",
        "tools.web_search_20250305",
    )


TOOL = {"type": "function", "function": FUNCTION}
REPLY_SCHEMA = {"type": "json_schema", "json_schema": {"name": "answer", "schema": SCHEMA}}


@pytest.mark.parametrize(
    "record",
    [
        {"input": ASKED, "metadata": {"tools": [TOOL]}},
        {"messages": ASKED, "metadata": json.dumps({"tools": [FUNCTION]})},
        {"messages": ASKED, "toolDefinitions": [TOOL]},
        {"messages": ASKED, "proxy_server_request": {"messages": ASKED, "tools": [TOOL]}},
        {"messages": {}, "proxy_server_request": {"messages": ASKED, "tools": [TOOL]}},
        {
            "messages": ASKED,
            "tools": [TOOL],
            "metadata": {"tools": [FUNCTION], "functions": ["find", "book"]},
        },
        {
            "llm.input_messages.0.message.role": "user",
            "llm.input_messages.0.message.content": "Ferry?",
            "llm.invocation_parameters": json.dumps({"tools": [TOOL]}),
        },
    ],
)
def test_tools_that_a_log_keeps_away_from_the_messages_are_counted(record):
    request = read_request(record)
    assert (request.text, request.tools, request.uncounted) == ("Ferry?", (TOOL,), ())


@pytest.mark.parametrize(
    ("record", "field"),
    [
        ({"request": {"messages": ASKED}, "metadata": {"tools": [TOOL]}}, "metadata.tools"),
        ({"inputs": {"messages": ASKED}, "kwargs": {"tools": [TOOL]}}, "kwargs.tools"),
        ({"messages": ASKED, "agent": {"skills": [FUNCTION]}}, "agent.skills"),
        ({"messages": ASKED, "options": {"response_format": REPLY_SCHEMA}}, "options.response_format"),
        ({"model": "qwen3", "prompt": "def f(", "suffix": "return 1"}, "suffix"),
    ],
)
def test_what_may_have_been_sent_with_a_request_is_named(record, field):
    request = read_request(record)
    assert (request.tools, request.schema, request.uncounted) == ((), None, (field,))


CUT = "The ferry ... (litellm_truncated skipped 9000 chars) ... at six."


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"messages": [{"role": "system", "content": [{"type": "text", "text": CUT}]}]}, "messages.content"),
        ({"messages": [{"role": "user", "content": "redacted-by-litellm"}]}, "messages.content"),
        ({"messages": [{"role": "user", "content": "__REDACTED__"}]}, "messages.content"),
        ({"messages": [ANSWER | {"tool_calls": [CALL | {"arguments": CUT}]}]}, "messages.content"),
        ({"tools": [FUNCTION | {"description": CUT}]}, "tools.description"),
    ],
)
def test_text_that_the_log_has_cut_or_hidden_is_named(fields, field):
    assert read_request({"messages": ASKED} | fields).uncounted == (field,)


def test_a_reply_that_the_log_has_cut_is_not_taken_for_the_whole():
    request = read_request(
        {"messages": ASKED, "response": CUT, "completion_tokens": 2400, "prompt_tokens": 9}
    )
    assert (request.reply, request.usage.output, request.uncounted) == ((), 2400, ())


@pytest.mark.parametrize(
    ("record", "key", "call", "other"),
    [
        ({"input": {"messages": ASKED}}, "type", "GENERATION", "CHAIN"),
        ({"inputs": {"messages": ASKED}}, "run_type", "llm", "chain"),
        ({"gen_ai.input.messages": ASKED}, "gen_ai.operation.name", "chat", "invoke_agent"),
    ],
)
def test_a_step_around_a_call_is_not_billed_again(record, key, call, other):
    assert read_request(record | {key: call}).text == "Ferry?"
    with pytest.raises(TokenloupeError, match=f"{other}, and no call of a model"):
        read_request(record | {key: other})


def test_a_span_of_vercels_has_its_calls_and_its_usage_in_two_namespaces():
    request = read_request(
        {
            "ai.prompt.messages": json.dumps(ASKED),
            "ai.response.toolCalls": json.dumps([NAMED | {"input": CALL["arguments"]}]),
            "gen_ai.usage.input_tokens": 1200,
            "gen_ai.usage.output_tokens": 30,
            "ai.usage.cachedInputTokens": 900,
            "ai.usage.inputTokenDetails.cacheWriteTokens": 200,
        }
    )
    assert [call.parsed for call in request.reply[0].calls] == [ARGUMENTS]
    assert request.usage[:4] == (1200, 900, 200, 30)


@given(st.lists(st.text("abcxyz_", min_size=1, max_size=6), min_size=1, max_size=4), st.booleans())
def test_a_definition_under_any_keys_is_counted_or_named(keys, is_wrapped):
    kept = reduce(lambda inner, key: {key: inner}, keys, [TOOL])
    request = read_request(kept | ({"request": {"messages": ASKED}} if is_wrapped else {"messages": ASKED}))
    assert request.tools == (TOOL,) or request.uncounted == (".".join(reversed(keys)),)


def test_geminis_signed_reasoning_is_named_until_the_next_question():
    signed = {"role": "model", "parts": [{"text": "Yes.", "thoughtSignature": "x" * 300}]}
    asked = GEMINI["contents"][0]
    assert read_request({"contents": [asked, signed]}).uncounted == ("contents.parts.thoughtSignature",)
    assert read_request({"contents": [asked, signed, asked]}).uncounted == ()


NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
# Each was sent 100 tokens, 60 of them cached, and gave 30, 20 of them reasoning.
LOGS = {
    "openai": {
        "request": {"messages": ASKED},
        "response": {
            "model": "m",
            "created": NOON.timestamp(),
            "choices": [{"message": ANSWER | {"refusal": None}}],
            "usage": {
                "prompt_tokens": 100,
                "completion_tokens": 30,
                "prompt_tokens_details": {"cached_tokens": 60},
                "completion_tokens_details": {"reasoning_tokens": 20},
            },
        },
    },
    "responses": {
        "timestamp": "2026-03-01T13:00:00+01:00",
        "request": {"model": "m", "input": "Ferry?"},
        "response": {
            "output": [{"type": "reasoning", "summary": []}, {"type": "message"} | ANSWER],
            "usage": {
                "input_tokens": 100,
                "output_tokens": 30,
                "input_tokens_details": {"cached_tokens": 60},
                "output_tokens_details": {"reasoning_tokens": 20},
            },
        },
    },
    "anthropic": {
        "ts": NOON.timestamp() * 1000,
        "request": {"model": "m", "messages": ASKED},
        "response": ANSWER
        | {
            "usage": {
                "input_tokens": 40,
                "cache_read_input_tokens": 60,
                "output_tokens": 30,
                "output_tokens_details": {"thinking_tokens": 20},
            }
        },
    },
    "xai": {
        "time": "2026-03-01 12:00:00",
        "model": "m",
        "messages": ASKED,
        "completion": "At six.",
        "usage": {"prompt_tokens": 100, "cached_tokens": 60, "completion_tokens": 10, "total_tokens": 130},
    },
    "gemini": {
        "url": "/v1beta/models/m:generateContent",
        "request": {"contents": "Ferry?"},
        "response": {
            "createTime": "2026-03-01T12:00:00Z",
            "candidates": [{"content": {"role": "model", "parts": [{"text": "At six."}]}}],
            "usageMetadata": {
                "promptTokenCount": 100,
                "cachedContentTokenCount": 60,
                "candidatesTokenCount": 10,
                "thoughtsTokenCount": 20,
            },
        },
    },
    "langfuse": {
        "startTime": "2026-03-01T12:00:00.000Z",
        "model": "m",
        "input": ASKED,
        "output": json.dumps(ANSWER),
        "usageDetails": {
            "input": 40,
            "input_cached_tokens": 60,
            "output": 10,
            "output_reasoning_tokens": 20,
            "total": 130,
        },
    },
    "langsmith": {
        "start_time": "2026-03-01T12:00:00",
        "extra": {"invocation_params": {"model_name": "m"}},
        "inputs": {"messages": [["human", "Ferry?"]]},
        "outputs": {
            "generations": [
                [
                    {
                        "text": "At six.",
                        "message": {
                            "lc": 1,
                            "id": ["AIMessage"],
                            "kwargs": {
                                "content": "At six.",
                                "usage_metadata": {
                                    "input_tokens": 100,
                                    "output_tokens": 30,
                                    "input_token_details": {"cache_read": 60},
                                    "output_token_details": {"reasoning": 20},
                                },
                            },
                        },
                    }
                ]
            ]
        },
    },
    "otel": {
        "startTimeUnixNano": str(int(NOON.timestamp()) * 10**9),
        "attributes": {
            "gen_ai.request.model": "m",
            "gen_ai.input.messages": json.dumps(ASKED),
            "gen_ai.output.messages": json.dumps([ANSWER | {"finish_reason": "stop"}]),
            "gen_ai.usage.input_tokens": 100,
            "gen_ai.usage.cache_read.input_tokens": 60,
            "gen_ai.usage.output_tokens": 30,
            "gen_ai.usage.reasoning.output_tokens": 20,
        },
    },
}


@pytest.mark.parametrize("shape", LOGS)
def test_a_logs_reply_usage_model_and_time(shape):
    request = read_request(LOGS[shape])
    assert (request.text, [turn.content for turn in request.reply], request.notes) == (
        "Ferry?",
        ["At six."],
        (),
    )
    assert (request.model, request.time, request.usage) == ("m", NOON, Usage(100, 60, 0, 30, 20))


def test_cache_writes_are_part_of_the_input_once():
    bedrock = {"inputTokens": 10, "cacheReadInputTokens": 60, "cacheWriteInputTokens": 30, "outputTokens": 5}
    litellm = {
        "prompt_tokens": 100,
        "cache_read_input_tokens": 60,
        "cache_creation_input_tokens": 30,
        "completion_tokens": 5,
    }
    for usage in (bedrock, litellm):
        response = {"output": {"message": ANSWER}, "usage": usage}
        request = read_request({"messages": ASKED, "response": response})
        assert (request.usage, request.reply[0].content) == (Usage(100, 60, 30, 5), "At six.")


def test_what_geminis_own_tools_return_is_input_and_not_output():
    usage = {"promptTokenCount": 95, "toolUsePromptTokenCount": 439, "totalTokenCount": 732}
    usage |= {"candidatesTokenCount": 66, "thoughtsTokenCount": 132}
    request = read_request({"messages": ASKED, "response": {"usageMetadata": usage}})
    assert request.usage == Usage(input=95 + 439, output=66 + 132, reasoning=132)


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
    assert (request.options, request.schema) == (
        {"reasoning_effort": "low"},
        {"name": "answer", "schema": SCHEMA},
    )
    assert request.uncounted == ("conversation", "input.reasoning")


@pytest.mark.parametrize("text", ["Ferry?", '[{"type": "ferry"}]'])
def test_a_responses_input_may_be_plain_text(text):
    expected = read_request([{"role": "user", "content": text}]).messages
    assert read_request({"model": "gpt-5", "input": text}).messages == expected
    assert (
        read_request({"url": "/v1/responses", "body": {"input": text, "new_option": 1}}).messages == expected
    )


@pytest.mark.parametrize(
    ("record", "words"),
    [
        ("Hello", "not JSON"),
        ({"question": "a", "input": "b"}, "no `messages`"),
        ("[" * 100_000, "nested too deeply"),
        ({"model": "text-embedding-3-small", "input": "b"}, "no `messages`"),
        ({"url": "/v1/moderations", "body": {"model": "m", "input": "b"}}, "no `messages`"),
        ({"messages": []}, "not a list with a message"),
        (["a"], "Message 1: It is not an object"),
        (
            [{"role": "user", "content": "a"}, {"role": "cat", "content": "a"}],
            "Message 2: 'cat' is not a role",
        ),
        ([{"role": "user", "said": "a"}], "no `content` or `value`"),
        ([{"role": "assistant", "tool_calls": [{"function": {}}]}], "has no name"),
        ({"messages": [{"role": "user", "content": "a"}], "tools": "[{"}, "`tools` is not a JSON list"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_record_is_named(record, words):
    with pytest.raises(TokenloupeError, match=words):
        read_request(record)


LISTS = ("messages", "input", "contents", "conversations", "prompt", "completion", "gen_ai.input.messages")
ANYTHING = "{{ messages | tojson }}{{ tools | tojson }}"
NEW = "A sentence that is nowhere else."


def places(value, inside=False):
    """Every object and list in a record's messages and tools."""
    if inside and isinstance(value, dict | list):
        yield value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            holds_them = key in (*LISTS, "system", "tools") and isinstance(item, list)
            if key not in ("cache_control", "cachePoint", "response_metadata", "id"):  # No model gets these.
                yield from places(item, inside or holds_them)


@given(
    st.sampled_from(sorted(SHAPES)),
    st.sampled_from(["said", "text", "value", "content", "thinking", "refusal", "args", "output", "images"]),
    st.sampled_from(
        [NEW, [NEW], {"text": NEW}, [{"type": "text", "text": NEW}], [{"type": "new", "body": NEW}]]
    ),
    st.sampled_from([{}, {"type": "text"}, {"type": "new"}, {"role": "user"}, {"role": "assistant"}]),
    st.integers(0, 10**6),
)
@settings(max_examples=600)
def test_added_text_is_counted_or_its_field_is_named(shape, key, text, labels, at):
    record = json.loads(json.dumps(SHAPES[shape]))
    assume(found := list(places(record)))
    place = found[at % len(found)]
    if isinstance(place, list):
        place.append(labels | {key: text})
    else:
        place[key] = text
    try:
        request = read_request(record)
    except TokenloupeError:
        return
    counted = json.dumps([[message.as_openai() for message in request.messages], request.tools])
    named = {field.rpartition(".")[2] for field in (*request.uncounted, *request.media)}
    assert NEW in counted or named & {key, "new", "text", "body"}, place


KEYS = (
    "messages role content type text tool_calls function name arguments tools system body from value input "
    "parts data kwargs lc id output usage prompt_tokens time properties items $ref anyOf required enum source"
)
WORDS = (
    "user assistant tool function_call text tool_use tool_result thinking function [] \ud83c ai reasoning "
    "tool-result document array #"
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 1) | st.sampled_from(WORDS.split()),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=8,
)
MESSAGES = st.fixed_dictionaries(
    {"role": st.sampled_from(WORDS.split()[:4]), "content": VALUES}, optional={"tool_calls": VALUES}
)
ITEMS = st.fixed_dictionaries(
    {"type": st.sampled_from(["function_call", "function_call_output", "reasoning"]) | VALUES},
    optional=dict.fromkeys(["name", "arguments", "call_id", "output", "summary"], VALUES),
)
BESIDE = dict.fromkeys(["tools", "system", "response", "usage", "tool_choice", "thinking", "format"], VALUES)
SCHEMAS = VALUES | st.fixed_dictionaries(
    {"properties": st.fixed_dictionaries({"a": VALUES})}, optional={"required": VALUES}
)


@given(
    st.fixed_dictionaries({"messages": st.lists(MESSAGES, max_size=2)}, optional=BESIDE)
    | st.fixed_dictionaries({"input": st.lists(MESSAGES | ITEMS, max_size=3)}, optional={"text": VALUES})
    | st.dictionaries(st.sampled_from([*LISTS, "instruction", "history", "attributes"]), VALUES, max_size=2)
    | SCHEMAS.map(
        lambda given: {"messages": ASKED, "tools": [{"name": "f", "parameters": given}], "format": given}
    )
)
@settings(max_examples=300)
def test_any_json_is_counted_or_refused(real, record):
    try:
        request = read_request(record)
    except TokenloupeError as error:
        assert str(error).endswith(".")
        return
    hosted = map(catalog_format, ("gpt-4", "gpt-5", "gemini-2.0", "gemini-2.5", "gemini-3"))
    for format_ in (ChatFormat("a test", template=ANYTHING), *hosted):
        [prompt] = write(real("byt5"), format_, [request])
        assert isinstance(prompt, Prompt) or request.ending == "prefill"


def test_the_unset_fields_in_a_dump_of_googles_sdk_are_not_counted():
    unset = dict.fromkeys(["any_of", "default", "max_items", "property_ordering"])
    dumped = SCHEMA | unset | {"properties": {"port": {"type": "string"} | unset}}
    tools = [{"function_declarations": [FUNCTION | {"parameters": dumped}], "google_search": None}]
    request = read_request({"contents": "Ferry?", "config": {"tools": tools, "response_schema": dumped}})
    assert (request.tools, request.schema, request.notes) == ((TOOL,), {"schema": SCHEMA}, ())
    optional = {"type": "object", "properties": {"port": {"type": "string", "default": None}}}
    kept = read_request({"messages": ASKED, "tools": [FUNCTION | {"parameters": optional}]})
    assert kept.functions[0]["parameters"] == optional


def test_what_mcp_lists_beside_its_tools_is_not_text():
    listed = {"tools": [FUNCTION], "ttlMs": 0, "cacheScope": "private", "resultType": "complete", "_meta": {}}
    request = read_request({"messages": ASKED, "tools": listed})
    assert (request.tools, request.notes) == ((TOOL,), ())


def test_instructions_that_a_span_has_twice_count_once():
    messages = [{"role": "system", "content": "Be brief. Be kind."}, *ASKED]
    settings = {"system": [{"text": "Be brief."}, {"text": "Be kind."}], "reasoning_effort": "low"}
    span = flat(messages, "llm.input_messages") | {"llm.invocation_parameters": json.dumps(settings)}
    request = read_request(span)
    assert (request.text, request.options) == ("Be brief. Be kind.\nFerry?", {"reasoning_effort": "low"})
