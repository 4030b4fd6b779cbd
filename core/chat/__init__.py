"""What a request costs as the model receives it: in the maker's chat format, with its tools."""

from .counting import Count, count
from .makers import ChatFormat, NoTemplate, catalog_format, own_format
from .messages import ROLES, Call, Message, Request
from .prompts import MAX_CHARS, MAX_MESSAGES, Chat, check_size, encode, format_of
from .reading import read_request

__all__ = [
    "MAX_CHARS",
    "MAX_MESSAGES",
    "ROLES",
    "Call",
    "Chat",
    "ChatFormat",
    "Count",
    "Message",
    "NoTemplate",
    "Request",
    "catalog_format",
    "check_size",
    "count",
    "encode",
    "format_of",
    "own_format",
    "read_request",
]
