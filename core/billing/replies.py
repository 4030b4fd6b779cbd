"""A request's output on one model: the logged figure if that model replied, and else an estimate."""

from collections.abc import Iterator, Sequence

from .. import chat
from ..chat import ChatRequest
from ..formats import Tokenizer
from . import prices


def count_outputs(name: str, tokenizer: Tokenizer, requests: Sequence[ChatRequest]) -> list[tuple[int, str]]:
    """Give each request's output tokens, and how they are known: the name of a sum to add it to."""
    sources = [_output_source(name, request) for request in requests]
    said = [
        list(_reply_texts(r)) if s == "estimated_outputs" else []
        for r, s in zip(requests, sources, strict=True)
    ]
    sizes = map(len, tokenizer.encode_batch([text for texts in said for text in texts]))
    found = []
    for request, source, texts in zip(requests, sources, said, strict=True):
        usage = request.usage or chat.Usage()
        if source == "estimated_outputs":
            estimate = sum(next(sizes) for _ in texts) + 1 + usage.reasoning
            found.append((max(estimate, usage.output or 0) if usage.hides_reasoning else estimate, source))
        else:
            found.append(((usage.output or 0) if source == "logged_outputs" else 0, source))
    return found


def _output_source(name: str, request: ChatRequest) -> str:
    logged = request.usage.output if request.usage else None
    if logged is not None and own_usage(name, request):
        return "logged_outputs"
    return "estimated_outputs" if request.reply else "unknown_outputs" if logged else "no_outputs"


def _reply_texts(request: ChatRequest) -> Iterator[str]:
    for turn in request.reply:
        yield turn.content
        yield from (text for call in turn.calls for text in (call.name, call.arguments))
        if not (request.usage and request.usage.reasoning):
            yield turn.reasoning


def own_usage(name: str, request: ChatRequest) -> chat.Usage | None:
    """Give the logged usage, if it is this model's."""
    is_own = request.model is not None and prices.identity(request.model) == prices.identity(name)
    return request.usage if is_own else None
