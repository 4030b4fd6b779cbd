"""What the Requests page asks of a worker besides the bill: a log's models, and prompts token by token."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ..billing import prices
from ..billing.records import logged_requests, record_batches
from ..chat import ChatRequest, counting, templates
from ..formats import Token
from ..measuring.sources import open_source
from ..readers import ReadOptions
from ..resolve import cache, chat_models
from ..resolve.lookup import Resolver


class DrawnPrompt(NamedTuple):
    ids: list[int]
    tokens: dict[int, Token]  # By id.
    texts: list[tuple[int, int, int]]  # Where each message's text starts and ends, and the message's index.
    unseen: int


def first_models(spec: str, options: ReadOptions) -> list[str]:
    """List the models that a log's first records name."""
    batches = islice(record_batches(open_source(spec, replace(options, places=True))), 4)
    names = [logged.request.model for records in batches for logged in logged_requests(records)]
    return list({prices.identity(name): name for name in names if name}.values())


def draw_prompts(resolver: Resolver, name: str, requests: Sequence[ChatRequest]) -> list[DrawnPrompt]:
    """Write requests that a countable model has counted before."""
    model = chat_models.locate_model(resolver, name)
    assert model.files and model.format
    tokenizer, drawn = cache.build(model.files), []
    reader = templates.tokenizer_for(tokenizer, model.format)
    for prompt, places in counting.attribute(tokenizer, model.format, requests):
        tokens = {token_id: reader.token(token_id) for token_id in set(prompt.ids)}
        drawn.append(DrawnPrompt(prompt.ids, tokens, [place[:3] for place in places], prompt.unseen))
    return drawn
