"""Measuring a source on this machine."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Literal

from ..formats import Tokenizer
from ..progress import Progress, silent
from . import reference
from .results import Measurement, summarise
from .sources import Part, Source, batches
from .tally import Tally
from .text import Text

Engine = Literal["auto", "reference"]


def measure_source(
    source: Source, tokenizers: Sequence[Tokenizer], *, engine: Engine = "auto", progress: Progress = silent
) -> Measurement:
    """Read the source once for all tokenizers. `progress` counts the source's bytes."""
    total, done, size = Tally(len(tokenizers)), 0, source.size

    def advance(consumed: int) -> None:
        nonlocal done
        done += consumed
        progress(done, size)

    for part in source.parts:
        total.append(tally_part(part, tokenizers, advance))
    return summarise(source, tokenizers, total)


def tally_part(part: Part, tokenizers: Sequence[Tokenizer], advance: Callable[[int], None]) -> Tally:
    tally = Tally(len(tokenizers))
    content, sizes = hashlib.sha256(), hashlib.sha256()
    for batch in batches(part):
        text = Text(batch.documents)
        tally.text.add(batch, text)
        content.update(text.data)
        sizes.update(text.sizes.astype("<i8").tobytes())
        for tokenizer, tokens in zip(tokenizers, tally.tokens, strict=True):
            tokens.add(reference.count(tokenizer, text))
        advance(batch.consumed)
    tally.text.digest = content.digest() + sizes.digest()
    return tally
