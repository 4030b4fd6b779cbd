"""What a request costs as the model receives it: in the maker's chat format, with its tools."""

from .chunks import Prompt, Refusal
from .counting import RequestCount, count
from .makers import ChatFormat, MeasuredError, NoTemplate, catalog_format, own_format
from .prompts import Chat, encode, format_of
from .reading import read_request
from .requests import ChatRequest, ToolCall, Turn, Usage
from .writing import write

__all__ = [
    "Chat",
    "ChatFormat",
    "ChatRequest",
    "MeasuredError",
    "NoTemplate",
    "Prompt",
    "Refusal",
    "RequestCount",
    "ToolCall",
    "Turn",
    "Usage",
    "catalog_format",
    "count",
    "encode",
    "format_of",
    "own_format",
    "read_request",
    "write",
]
