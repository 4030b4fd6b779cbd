"""Estimate the prompt of a hosted model, whose tokenizer is published and whose format is not.

A layout lists the text that the host is seen to count, and names a constant for the tokens around it.
The constants are in the catalog, and benchmarks/api_usage.py fits them to logged usage.
"""

from collections.abc import Sequence

from ...formats import Tokenizer
from ..chunks import Chunk, Prompt, Stretch, encode_chunks
from ..makers import ChatFormat
from ..requests import ChatRequest
from . import gemini, openai

LAYOUTS = {"openai": openai.lay_out, "gemini": gemini.lay_out}


def api_of(format_: ChatFormat, request: ChatRequest) -> str:
    """Choose the API to count a request by: its own if this host has it, and else the host's usual one."""
    return request.api if request.api in format_.constants else next(iter(format_.constants))


def lay_out(format_: ChatFormat, request: ChatRequest) -> list[Stretch]:
    return list(LAYOUTS[format_.encoder](request, format_.layout, api_of(format_, request)))


def write(tokenizer: Tokenizer, format_: ChatFormat, requests: Sequence[ChatRequest]) -> list[Prompt]:
    layouts = [lay_out(format_, request) for request in requests]
    known = encode_chunks(tokenizer, (each.text for layout in layouts for each in layout), special=False)
    prompts = []
    for request, layout in zip(requests, layouts, strict=True):
        constants = format_.constants[api_of(format_, request)]
        chunks = tuple(
            Chunk.of_unseen(sum(constants[name] for name in each.constants))
            if each.constants
            else known[each.text]
            for each in layout
        )
        dropped = ("documents",) if request.documents else ()
        prompts.append(Prompt(chunks, tuple(each.owner for each in layout), dropped))
    return prompts
