"""Differences in what is put around a document."""

from ..formats.tokenizer_json import JsonTokenizer
from ..text.spelling import quoted
from .findings import Example, Mode, Observation
from .pair import Pair, Side
from .wording import listed

TEXT = "Hello"


def compare(pair: Pair) -> list[Observation]:
    a, b = _around(pair.a), _around(pair.b)
    if a != b:
        ids_a, ids_b = (tuple(side.tokenizer.encode(TEXT, bos_eos=True)) for side in (pair.a, pair.b))
        example = Example(TEXT, ids_a, ids_b, Mode.BOS_EOS) if ids_a != ids_b else None
        return [Observation(f"A {_puts(*a)}; B {_puts(*b)}.", example)]
    joined_a, joined_b = _two_texts(pair.a), _two_texts(pair.b)
    if joined_a and joined_b and joined_a != joined_b:
        claim = f"Only a pair of texts is framed differently: A gives {joined_a}, and B gives {joined_b}."
        return [Observation(claim, None)]
    return []


def _around(side: Side) -> tuple[list[str], list[str]]:
    before, after = ([_name(side, token_id) for token_id in ids] for ids in side.tokenizer.around)
    return before, after


def _name(side: Side, token_id: int) -> str:
    return quoted(side.tokens[token_id].piece) if token_id in side.tokens else f"the id {token_id}"


def _puts(before: list[str], after: list[str]) -> str:
    if before and after:
        return f"puts {listed(before)} before a document and {listed(after)} after it"
    if before or after:
        return f"puts {listed(before or after)} {'before' if before else 'after'} a document"
    return "puts nothing around a document"


def _two_texts(side: Side) -> str | None:
    """How a post-processor frames two texts. Its own words won't do, as one frame has several spellings."""
    if not isinstance(side.tokenizer, JsonTokenizer) or side.tokenizer.post_processor is None:
        return None
    import tokenizers

    texts = {2**31: "first", 2**31 + 1: "second"}
    probe = tokenizers.Tokenizer(tokenizers.models.WordLevel({name: i for i, name in texts.items()}, "first"))
    ids = side.tokenizer.post_processor.process(probe.encode("first"), probe.encode("second")).ids
    return " ".join(texts.get(token_id) or _name(side, token_id) for token_id in ids)
