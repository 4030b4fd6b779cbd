"""Write gpt-oss's prompts with OpenAI's openai-harmony."""

from collections.abc import Iterator, Sequence
from typing import Any

from ..formats import Tokenizer
from . import sandbox
from .chunks import Chunk, Prompt, Refusal
from .hosted.typescript import comment
from .makers import ChatFormat
from .requests import ChatRequest, Turn, compact

# The model knows three efforts, and always reasons. The APIs' other names take the nearest.
EFFORTS = {"none": "Low", "minimal": "Low", "low": "Low", "high": "High", "xhigh": "High", "max": "High"}


def write(tokenizer: Tokenizer, _: ChatFormat, requests: Sequence[ChatRequest]) -> list[Prompt | Refusal]:
    contexts = [{"messages": list(_messages(r)), "opens_reply": r.ending == "reply"} for r in requests]
    prompts: list[Prompt | Refusal] = []
    rendered = sandbox.render_harmony(tokenizer.blueprint.data, contexts)
    for request, ids in zip(requests, rendered, strict=True):
        if isinstance(ids, Refusal):
            prompts.append(ids)
        else:
            prompts.append(Prompt((Chunk.of(tokenizer, ids[:-1] if request.ending == "prefill" else ids),)))
    return prompts


def _messages(request: ChatRequest) -> Iterator[dict[str, Any]]:
    """Open as the model's own template does: its identity and the date, then instructions and tools."""
    effort = EFFORTS.get(str(request.options.get("reasoning_effort", "medium")).lower(), "Medium")
    system = {
        "type": "system_content",
        "conversation_start_date": str(request.date),
        "reasoning_effort": effort,
    }
    yield {"role": "system", "content": [system]}
    instructed = request.messages[0].role == "system"
    instructions = [request.messages[0].content] if instructed else []
    if wanted := request.schema:  # As OpenAI's guide to the format writes it.
        heading = f"# Response Formats\n\n## {wanted.get('name', 'response')}\n\n"
        instructions.append(heading + comment(wanted.get("description")) + compact(wanted["schema"]))
    functions = request.functions
    if instructions or functions:
        developer = {
            "type": "developer_content",
            "instructions": "\n\n".join(instructions) if instructions else None,
            "tools": {"functions": {"name": "functions", "tools": functions}} if functions else None,
        }
        yield {"role": "developer", "content": [developer]}
    answered = request.answered_calls()
    for index, turn in list(enumerate(request.messages))[instructed:]:
        yield from _channels(turn, answered[index].name if index in answered else turn.name)


def _channels(turn: Turn, tool: str) -> Iterator[dict[str, str]]:
    said = {"role": turn.role, "content": turn.content}
    if turn.role == "tool":
        yield said | {"name": f"functions.{tool}", "channel": "commentary", "recipient": "assistant"}
    elif turn.role == "assistant":
        if turn.reasoning:
            yield said | {"channel": "analysis", "content": turn.reasoning}
        if turn.content or not turn.calls:
            yield said | {"channel": "commentary" if turn.calls else "final"}
        for call in turn.calls:
            address = {"channel": "commentary", "recipient": f"functions.{call.name}", "content_type": "json"}
            yield said | address | {"content": call.arguments}
    else:
        yield said | {"role": "developer" if turn.role == "system" else "user"}
