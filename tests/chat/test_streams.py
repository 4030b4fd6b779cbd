"""A response that was logged as a stream reads as the whole response."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.chat import read_request

REQUEST = {"model": "asked", "messages": [{"role": "user", "content": "When is the next ferry?"}]}
THOUGHT, TEXT, ID = "They want a time.", "I'll look 🚢\ndata: up.", "resp_0123456789abcdefghij"
CALLS = [("timetable", {"port": "Oban"}), ("weather", {"sea": "Minch", "days": 2})]


def cut(text, size):
    return [text[at : at + size] for at in range(0, len(text), size)]


def chat_completions(size):
    def chunk(**delta):
        return head | {"choices": [{"index": 0, "delta": delta}]}

    head = {"id": ID, "object": "chat.completion.chunk", "created": 1, "model": "served", "usage": None}
    yield chunk(role="assistant", content="")
    yield from (chunk(reasoning_content=piece) for piece in cut(THOUGHT, size))
    yield from (chunk(content=piece) for piece in cut(TEXT, size))
    for index, (name, arguments) in enumerate(CALLS):
        function = {"name": name, "arguments": ""}
        yield chunk(tool_calls=[{"index": index, "id": name, "type": "function", "function": function}])
        for piece in cut(json.dumps(arguments), size):
            yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
    yield head | {"choices": [], "usage": {"prompt_tokens": 90, "completion_tokens": 40, "total_tokens": 130}}


def responses(size):
    output = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": THOUGHT}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": TEXT}]},
        *({"type": "function_call", "name": name, "arguments": json.dumps(own)} for name, own in CALLS),
    ]
    head = {"id": ID, "model": "served"}
    yield {"type": "response.created", "response": head | {"output": [], "usage": None}}
    yield from ({"type": "response.output_text.delta", "delta": piece} for piece in cut(TEXT, size))
    usage = {"input_tokens": 90, "output_tokens": 40}
    yield {"type": "response.completed", "response": head | {"output": output, "usage": usage}}


def anthropic(size):
    def block(index, start, kind, key, text):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for piece in cut(text, size):
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}}
        yield {"type": "content_block_stop", "index": index}

    usage = {"input_tokens": 20, "cache_read_input_tokens": 70, "output_tokens": 1}
    message = {"id": ID, "type": "message", "role": "assistant", "model": "served", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield from block(
        0, {"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", THOUGHT
    )
    yield from block(1, {"type": "text", "text": ""}, "text_delta", "text", TEXT)
    for index, (name, arguments) in enumerate(CALLS, 2):
        start = {"type": "tool_use", "id": name, "name": name, "input": {}}
        yield from block(index, start, "input_json_delta", "partial_json", json.dumps(arguments))
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 40}}


def gemini(size):
    parts = [
        *({"text": piece, "thought": True} for piece in cut(THOUGHT, size)),
        *({"text": piece} for piece in cut(TEXT, size)),
        *({"functionCall": {"name": name, "args": arguments}} for name, arguments in CALLS),
    ]
    for done, part in enumerate(parts, 1):
        yield {
            "candidates": [{"content": {"role": "model", "parts": [part]}}],
            "usageMetadata": {"promptTokenCount": 90, "candidatesTokenCount": 40 * done // len(parts)},
            "modelVersion": "served",
            "responseId": ID,
        }


def bedrock(size):
    def deltas(index, text, wrap):
        return (
            {"contentBlockDelta": {"contentBlockIndex": index, "delta": wrap(p)}} for p in cut(text, size)
        )

    yield {"messageStart": {"role": "assistant"}}
    yield from deltas(0, THOUGHT, lambda piece: {"reasoningContent": {"text": piece}})
    yield from deltas(1, TEXT, lambda piece: {"text": piece})
    for index, (name, arguments) in enumerate(CALLS, 2):
        yield {"contentBlockStart": {"contentBlockIndex": index, "start": {"toolUse": {"name": name}}}}
        yield from deltas(index, json.dumps(arguments), lambda piece: {"toolUse": {"input": piece}})
    yield {"metadata": {"usage": {"inputTokens": 90, "outputTokens": 40, "totalTokens": 130}}}


def ollama(size):
    def chunk(**message):
        message = {"role": "assistant", "content": ""} | message
        return {"model": "served", "created_at": "2026-03-02T09:00:00Z", "message": message, "done": False}

    yield from (chunk(thinking=piece) for piece in cut(THOUGHT, size))
    yield from (chunk(content=piece) for piece in cut(TEXT, size))
    yield chunk(tool_calls=[{"function": {"name": name, "arguments": own}} for name, own in CALLS])
    yield chunk() | {"done": True, "prompt_eval_count": 90, "eval_count": 40}


def as_sse(events, line_end="\n"):
    lines = [f"event: {e.get('type', 'message')}\ndata: {json.dumps(e)}\n\n" for e in events]
    return "".join([": waiting\n\n", *lines, "data: [DONE]\n\n"]).replace("\n", line_end)


FORMS = (
    list,
    json.dumps,
    as_sse,
    lambda events: "".join(f"{json.dumps(event)}\n" for event in events),
    lambda events: as_sse(events, "\r\n"),
    lambda events: {"status_code": 200, "body": as_sse(events)},
    lambda events: {"chunks": list(map(json.dumps, events))},
)


@pytest.mark.parametrize("stream", [chat_completions, responses, anthropic, gemini, bedrock, ollama])
@settings(max_examples=20)
@given(st.integers(1, 30), st.sampled_from(FORMS))
def test_a_stream_gives_the_whole_reply_and_the_last_usage(stream, size, form):
    request = read_request({"request": REQUEST, "response": form(list(stream(size)))})
    [reply] = request.reply
    assert (reply.reasoning, reply.content) == (THOUGHT, TEXT)
    assert [(call.name, call.parsed) for call in reply.calls] == CALLS
    assert (request.usage.input, request.usage.output, request.uncounted) == (90, 40, ())
    assert request.usage.hides_reasoning == (stream is anthropic)
    assert request.served_model == (None if stream is bedrock else "served")
    assert request.response_id == (None if stream in (bedrock, ollama) else ID)


@pytest.mark.parametrize("stream", [chat_completions, responses, anthropic])
def test_a_stream_that_broke_off_has_its_text_and_no_logged_output(stream):
    request = read_request({"request": REQUEST, "response": list(stream(5))[:-1]})
    assert request.reply[0].content == TEXT and (request.usage is None or request.usage.output is None)


@pytest.mark.parametrize(
    "text", ['[{"task": "book", "done": false, "delta": 2}]', 'data: {"candidates": ["Oban"]}', ":-)"]
)
def test_a_reply_that_looks_like_a_stream_stays_text(text):
    assert read_request({"request": REQUEST, "response": text}).reply[0].content == text
