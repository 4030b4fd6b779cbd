"""Estimates of hosted models. benchmarks/api_usage.py measures them against real usage."""

import json
from collections import Counter

import pytest

from benchmarks import api_usage
from core import catalog, chat
from core.catalog.chat_formats import chat_formats
from core.chat.hosted import python, typescript
from core.resolve import chat_models
from core.resolve.lookup import Resolver
from tests.chat.conversations import TOOLS, generated

ASKED = [{"role": "user", "content": "Tea?"}]
PLACE = {"type": "object", "properties": {"port": {"type": "string"}, "next": {"$ref": "#/$defs/Place"}}}
NESTED = {
    "$defs": {"Place": PLACE},
    "properties": {
        "stops": {"type": "array", "items": {"$ref": "#/$defs/Place"}, "description": "In order."},
        "deck": {"anyOf": [{"enum": ["upper", "lower"]}, {"type": "null"}], "default": "upper"},
        "note": True,
    },
    "required": ["stops"],
}


@pytest.mark.parametrize(("name", "returned"), [("gpt-4", 105), ("gpt-4o", 101)])
def test_the_count_that_openais_cookbook_got_from_the_api(written, name, returned):
    """The request with a tool in "How to count tokens with tiktoken" (openai/openai-cookbook, MIT)."""
    unit = {
        "type": "string",
        "description": "The unit of temperature to return",
        "enum": ["celsius", "fahrenheit"],
    }
    location = {"type": "string", "description": "The city and state, e.g. San Francisco, CA"}
    function = {
        "name": "get_current_weather",
        "description": "Get the current weather in a given location",
        "parameters": {
            "type": "object",
            "properties": {"location": location, "unit": unit},
            "required": ["location"],
        },
    }
    messages = [
        {
            "role": "system",
            "content": "You are a helpful assistant that can answer to questions about the weather.",
        },
        {"role": "user", "content": "What's the weather like in San Francisco?"},
    ]
    assert written(name, {"messages": messages, "tools": [function]})[0].tokens == returned


def test_nested_parameters_references_unions_and_defaults_are_written():
    assert typescript.declare({"name": "plan", "parameters": NESTED}, is_old=False).splitlines() == [
        "type plan = (_: {",
        "// In order.",
        "stops: { port?: string, next?: any }[],",
        'deck?: "upper" | "lower" | null, // default: upper',
        "note?: any,",
        "}) => any;",
        "",
    ]
    schema = {"properties": {"stops": {"type": "ARRAY", "items": PLACE}}, "required": ["stops"]}
    assert "def plan(\n    stops: list[PlanStops],\n) -> dict:" in python.declare(
        "plan", {"parameters": schema}
    )


@pytest.mark.parametrize("name", ["gpt-4o", "gemini-2.5-flash"])
def test_references_that_multiply_are_bounded(written, name):
    levels = {str(n): {"properties": {key: {"$ref": f"#/$defs/{n + 1}"} for key in "ab"}} for n in range(60)}
    tool = {"name": "f", "parameters": {"$defs": levels, "$ref": "#/$defs/0"}}
    assert 1000 < written(name, {"messages": ASKED, "tools": [tool]}, as_bytes=True)[0].tokens < 10**6


@pytest.mark.parametrize(
    "name", ["gpt-4o", "gpt-5", "gemini-2.0-flash", "gemini-2.5-flash", "gemini-3-pro-preview"]
)
def test_every_message_and_tool_has_its_owner(written, name):
    records = list(generated(12))
    for record, prompt in zip(records, written(name, *records, as_bytes=True), strict=True):
        owned = {owner for owner, chunk in zip(prompt.owners, prompt.chunks, strict=True) if chunk.ids}
        said = {at for at, message in enumerate(record["messages"]) if message["content"]}
        assert {owner.message for owner in owned} - {None} == said
        assert {o.tool for o in owned if o.part == "tools"} == {
            t["function"]["name"] for t in record.get("tools", [])
        }
        assert min(chunk.unseen for chunk in prompt.chunks) >= 0


def test_cutting_the_tools_apart_changes_no_id(model, written):
    [prompt] = written("gpt-4o", {"messages": ASKED, "tools": TOOLS})
    whole = " {\n\n" + "".join(typescript.declare(tool["function"], is_old=False) for tool in TOOLS)
    tokenizer, _ = model("gpt-4o")
    assert prompt.ids == tokenizer.encode(whole) + tokenizer.encode("Tea?")


def test_each_api_has_its_own_overhead(written):
    flat = [{"type": "function"} | tool["function"] for tool in TOOLS]
    chats, responses = written("gpt-5", {"messages": ASKED, "tools": TOOLS}, {"input": ASKED, "tools": flat})
    assert 75 < chats.tokens - responses.tokens < 85
    contents = {"contents": "Tea?"}
    own, vertex = written(
        "gemini-2.5-flash", contents, contents | {"host": "aiplatform.googleapis.com"}, as_bytes=True
    )
    assert (own.tokens, vertex.tokens) == (5, 4)


def test_every_estimate_says_its_measured_error():
    hosted = {
        model.chat: model.name
        for model in catalog.models()
        if model.chat and chat_formats()[model.chat].constants
    }
    assert len(hosted) == 7
    for name in hosted.values():
        found = chat_models.locate_model(Resolver(), name)
        assert f"exact for {found.format.error.exact:.0%}" in found.notes[-1]


def test_claude_is_known_and_not_counted():
    found = chat_models.locate_model(Resolver(), "claude-sonnet-4-5")
    assert (found.files, found.format) == (None, None) and "unpublished" in found.notes[0]
    with pytest.raises(chat.NoTemplate):
        chat_models.locate_model(Resolver(), "gpt2")


def test_the_benchmark_fits_no_constant_to_one_source_file(model, tmp_path):
    tokenizer, _ = model("gpt-4o")
    lines = [
        {
            "repo": "a",
            "path": path,
            "host": "",
            "model": "gpt-4o",
            "scored": True,
            "request": {"messages": [{"role": "user", "content": text}]},
            "usage": {"prompt_tokens": len(tokenizer.encode(text)) + 4 + opening},
        }
        for path, text, opening in [("1", "a", 5), ("2", "a b", 5), *(("3", "a " * n, 40) for n in range(9))]
    ]
    (tmp_path / "usage.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    samples = list(api_usage.observe(str(tmp_path / "usage.jsonl"), Counter()))
    assert api_usage.fit(samples)["gpt-4o", "chat"]["reply"] == 5
