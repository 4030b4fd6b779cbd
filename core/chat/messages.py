"""A request, and the prompt that a chat format makes of it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

ROLES = ("system", "user", "assistant", "tool")
Tool = Mapping[str, Any]  # In OpenAI's shape: {"type": "function", "function": {"name": ...}}.


class Call(NamedTuple):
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


class Message(NamedTuple):
    role: str
    content: str
    calls: tuple[Call, ...] = ()
    call_id: str = ""  # The call that a tool's message answers.
    name: str = ""
    reasoning: tuple[tuple[str, str], ...] = ()  # Field and text: each template reads its own field.

    def as_openai(self, *, parse_arguments: bool = False) -> dict[str, Any]:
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
            **dict(self.reasoning),
        }
        return {"role": self.role, "content": self.content} | {k: v for k, v in optional.items() if v}


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    wants_reply: bool = True  # Whether the prompt ends by opening the assistant's turn.
    options: Mapping[str, Any] = field(default_factory=dict)  # For the template, such as enable_thinking.
    left_out: int = 0  # Images, audio and files.
    notes: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return "\n".join(message.content for message in self.messages if message.content)

    def answered_calls(self) -> dict[int, Call]:
        """Find the call that each tool's message answers, by the message's index: by id, or else in turn."""
        answered, waiting = {}, list[Call]()
        for index, message in enumerate(self.messages):
            waiting = list(message.calls) or waiting
            if message.role == "tool" and waiting:
                at = next((at for at, call in enumerate(waiting) if call.id == message.call_id), 0)
                answered[index] = waiting.pop(at)
        return answered


class Prompt(NamedTuple):
    ids: list[int]
    pieces: list[bytes]  # Each token's bytes.
    unseen: int = 0  # Tokens that a hosted model adds, whose ids are not published.
    notes: tuple[str, ...] = ()


class Refusal(str):
    """Why a chat format doesn't take one request."""
