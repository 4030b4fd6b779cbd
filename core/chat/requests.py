"""One record of a log, in the one shape that every reader gives and every chat format takes."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal, NamedTuple

from ..errors import TokenloupeError
from ..text.messages import listed, omission, say

ROLES = ("system", "user", "assistant", "tool")
Tool = Mapping[str, Any]  # In OpenAI's shape: {"type": "function", "function": {"name": ...}}.
Ending = Literal["reply", "closed", "prefill"]  # Open the assistant's turn, stop, or leave the last one open.
FIXED_DATE = date(2025, 1, 15)  # For a record with no time, so that its count is the same on every day.


def unknown_role(given: str) -> TokenloupeError:
    return TokenloupeError(
        say("{role!r} is not a role. Use {roles}.", role=given[:40], roles=listed(ROLES, either=True))
    )


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False, default=str)


class ToolCall(NamedTuple):
    name: str
    arguments: str  # JSON, as the model wrote it.
    id: str = ""

    @property
    def parsed(self) -> Any:
        """The arguments as an object, or as text where the model wrote no JSON object."""
        try:
            value = json.loads(self.arguments or "{}")
        except (ValueError, RecursionError):
            return self.arguments
        return value if isinstance(value, dict) else self.arguments


class Turn(NamedTuple):
    """One message."""

    role: str
    content: str
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""  # The call that a tool's message answers.
    name: str = ""
    reasoning: str = ""

    def as_openai(self, *, parse_arguments: bool = False) -> dict[str, Any]:
        """Write it as a server gives it to a template. Each template reads one of the reasoning fields."""
        if not any(self[2:]):
            return {"role": self.role, "content": self.content}
        calls = [
            {
                **({"id": call.id} if call.id else {}),
                "type": "function",
                "function": {
                    "name": call.name,
                    "arguments": call.parsed if parse_arguments else call.arguments,
                },
            }
            for call in self.calls
        ]
        optional = {
            "tool_calls": calls,
            "tool_call_id": self.call_id,
            "name": self.name,
            **dict.fromkeys(("reasoning", "reasoning_content", "thinking"), self.reasoning),
        }
        return {"role": self.role, "content": self.content} | {k: v for k, v in optional.items() if v}


class Usage(NamedTuple):
    """The tokens that the host logged, in one convention whichever way it reports them."""

    input: int | None = None  # Includes `cached` and `cache_writes`.
    cached: int = 0
    cache_writes: int = 0
    output: int | None = None  # Includes `reasoning`.
    reasoning: int = 0
    hour_writes: int = 0  # Those of `cache_writes` that are kept for an hour, at a higher price.
    web_searches: int = 0
    has_other_charges: bool = False  # For audio, drawn images or hosted tools, which we don't price.
    hides_reasoning: bool = False  # Whether `output` includes reasoning that has no figure and no full text.


@dataclass(frozen=True)
class ChatRequest:
    messages: tuple[Turn, ...]
    tools: tuple[Tool, ...] = ()
    ending: Ending = "reply"
    schema: Mapping[str, Any] | None = None  # For the reply, as OpenAI's {"name", "description", "schema"}.
    documents: tuple[Any, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)  # For the template, such as enable_thinking.
    tool_choice: str = "auto"  # Or "none", "required" or a tool's name.
    api: str = "chat"  # Or "responses", "gemini" or "vertex". A host may write each in its own way.

    model: str | None = None  # As the log names it.
    served_model: str | None = None  # As the response names it.
    tier: str | None = None  # Of service, such as "batch" or "flex". None is the standard one.
    reached_model: bool = True  # If not, nothing was billed.
    time: datetime | None = None  # In UTC.
    reply: tuple[Turn, ...] = ()  # What the model answered, where the log keeps that apart from the prompt.
    usage: Usage | None = None
    response_id: str | None = None  # Only one that is long enough to be unique.

    uncounted: tuple[str, ...] = ()  # The fields with text that the model receives and no format is given.
    media: tuple[str, ...] = ()  # The fields that hold images, audio or files.

    @property
    def text(self) -> str:
        return "\n".join(message.content for message in self.messages if message.content)

    @property
    def date(self) -> date:
        """What a format writes as today's date."""
        return self.time.date() if self.time else FIXED_DATE

    @property
    def notes(self) -> tuple[str, ...]:
        """Say what makes the record incomplete for every model."""
        notes = [say("Images, audio or files in `{field}` are not counted.", field=f) for f in self.media]
        for name in self.uncounted:
            notes.append(say("The text that `{field}` holds or refers to is not counted.", field=name))
        return tuple(map(omission, notes))

    @property
    def functions(self) -> list[dict[str, Any]]:
        """The tools with just the three keys that makers' encoders take."""
        return [
            {"name": f["name"], "description": f.get("description") or "", "parameters": f.get("parameters")}
            for f in (tool["function"] for tool in self.tools)
        ]

    def answered_calls(self) -> dict[int, ToolCall]:
        """Find the call that each tool's message answers, by the message's index: by id, or else in turn."""
        answered, waiting = {}, list[ToolCall]()
        for index, message in enumerate(self.messages):
            waiting = list(message.calls) or waiting
            if message.role == "tool" and waiting:
                at = next((at for at, call in enumerate(waiting) if call.id == message.call_id), 0)
                answered[index] = waiting.pop(at)
        return answered
