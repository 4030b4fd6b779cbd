"""A conversation, and the prompt that a chat format makes of it."""

from collections.abc import Sequence
from typing import NamedTuple

ROLES = ("system", "user", "assistant")


class Message(NamedTuple):
    role: str
    content: str


Conversation = Sequence[Message]


class Prompt(NamedTuple):
    ids: list[int]
    data: bytes
    ends: list[int]  # Where each token ends in `data`.
