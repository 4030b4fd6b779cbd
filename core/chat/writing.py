"""Write requests in a chat format, whichever kind it is."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ..formats import Tokenizer
from ..text.messages import say
from . import encoders, harmony, hosted, probing, templates
from .chunks import Prompt, Refusal
from .makers import ChatFormat
from .requests import ChatRequest

WRITERS = {"template": templates.write, "harmony": harmony.write}


def write(
    tokenizer: Tokenizer, format_: ChatFormat, requests: Sequence[ChatRequest], *, find_dropped: bool = True
) -> list[Prompt | Refusal]:
    """Give each request's prompt, or why the format refuses it."""
    if format_.approximate:
        try:
            return list(hosted.write(tokenizer, format_, requests))
        except RecursionError:
            if len(requests) == 1:
                return [Refusal(say("The request is nested too deeply."))]
            return [write(tokenizer, format_, [request])[0] for request in requests]
    if format_.omits_forbidden_tools:
        requests = [replace(request, tools=format_.tools_of(request)) for request in requests]
    writer = partial(WRITERS.get(format_.encoder, encoders.write), tokenizer, format_)
    prompts = writer(requests)
    if not find_dropped:
        return prompts
    taken = [request for request, prompt in zip(requests, prompts, strict=True) if isinstance(prompt, Prompt)]
    key = format_.fingerprint, tokenizer.blueprint.fingerprint  # Mistral's format goes by its tokenizer.
    dropped = iter(probing.find_dropped(writer, key, taken))
    return [each._replace(dropped=next(dropped)) if isinstance(each, Prompt) else each for each in prompts]
