"""What gateways and tracing libraries really log, against the requests that they really sent.

Each line of exports.jsonl.xz is a conversation of two calls, with model-written text, made against a
loopback server. `sent` is what that server got and answered. `logged` is what the library wrote:
LiteLLM 1.115, LangSmith 0.18 with LangChain 1.7, Langfuse 5.3 (its spans' fields, under the names of its
export), OpenInference 0.1.81, OpenLLMetry 0.62, OpenTelemetry's own 1.3b0, pydantic-ai 2.85 and
Vercel's SDK 7.
"""

import json
import lzma
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from core import TokenloupeError
from core.chat import catalog_format, read_request, write

LINES = lzma.decompress(Path(__file__).with_name("exports.jsonl.xz").read_bytes()).splitlines()
EXPORTS = {export["name"]: export for export in map(json.loads, LINES)}
SCHEMA_ONLY_MENTIONED = {"opentelemetry, schema", "opentelemetry, responses schema"}
SCHEMA_NOT_LOGGED = {
    *("langfuse, responses schema", "openllmetry, responses schema"),
    *("vercel, schema", "vercel, legacy schema"),
}


def calls(records):
    requests = []
    for record in records:
        with suppress(TokenloupeError):  # A trace's other steps.
            requests.append(read_request(record))
    return sorted(requests, key=lambda request: len(request.messages))


def gist(request):
    turns = (*request.messages, *request.reply)
    said = [(turn.role, turn.content, [(call.name, call.parsed) for call in turn.calls]) for turn in turns]
    return said, request.functions, request.api, request.usage[:4]


@pytest.mark.parametrize("name", EXPORTS)
def test_a_log_reads_as_what_was_sent(name):
    logged, sent = calls(EXPORTS[name]["logged"]), calls(EXPORTS[name]["sent"])
    assert len(sent) == 2 and list(map(gist, logged)) == list(map(gist, sent))
    for ours, theirs in zip(logged, sent, strict=True):
        assert theirs.model in ours.model
        assert ours.uncounted == (("response_format",) if name in SCHEMA_ONLY_MENTIONED else ())
        if theirs.schema and name not in SCHEMA_ONLY_MENTIONED | SCHEMA_NOT_LOGGED:
            assert ours.schema["schema"] == theirs.schema["schema"]


@pytest.mark.parametrize("name", EXPORTS)
def test_a_log_counts_as_what_was_sent(real, name):
    def tokens(records):
        requests = [replace(request, schema=None) for request in calls(records)]
        return [prompt.tokens for prompt in write(real("o200k"), catalog_format("gpt-5"), requests)]

    assert tokens(EXPORTS[name]["logged"]) == tokens(EXPORTS[name]["sent"])
