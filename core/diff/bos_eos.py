"""Differences in what is put around a document."""

from ..formats.tokenizer_json import JsonTokenizer
from ..text.messages import listed, say
from ..text.spelling import quote
from .findings import DiffExample, Mode, Observation
from .pair import Pair, Side
from .wording import contrast

TEXT = "Hello"


def compare(pair: Pair) -> list[Observation]:
    if claim := contrast(pair, _describe):
        ids_a, ids_b = (tuple(side.tokenizer.encode(TEXT, bos_eos=True)) for side in (pair.a, pair.b))
        example = DiffExample(TEXT, ids_a, ids_b, Mode.BOS_EOS) if ids_a != ids_b else None
        return [Observation(claim, example)]
    joined_a, joined_b = _pair_template(pair.a), _pair_template(pair.b)
    if joined_a and joined_b and joined_a != joined_b:
        claim = say(
            "Only a pair of texts is framed differently: A gives {a}, and B gives {b}.",
            a=joined_a,
            b=joined_b,
        )
        return [Observation(claim, None)]
    return []


def _name(side: Side, token_id: int) -> str:
    return quote(side.tokens[token_id].piece) if token_id in side.tokens else f"#{token_id}"


def _describe(side: Side, one: str) -> str:
    first, last = (listed([_name(side, token_id) for token_id in ids]) for ids in side.tokenizer.around)
    if first and last:
        return say(
            "{one} puts {first} before a document and {last} after it.", one=one, first=first, last=last
        )
    if first:
        return say("{one} puts {tokens} before a document.", one=one, tokens=first)
    if last:
        return say("{one} puts {tokens} after a document.", one=one, tokens=last)
    return say("{one} puts nothing around a document.", one=one)


def _pair_template(side: Side) -> str | None:
    """Show how two texts are framed. The post-processor is run, since one frame has several spellings."""
    if not isinstance(side.tokenizer, JsonTokenizer) or side.tokenizer.post_processor is None:
        return None
    import tokenizers

    texts = {2**31: "$1", 2**31 + 1: "$2"}
    probe = tokenizers.Tokenizer(tokenizers.models.WordLevel({name: i for i, name in texts.items()}, "$1"))
    ids = side.tokenizer.post_processor.process(probe.encode("$1"), probe.encode("$2")).ids
    return " ".join(texts.get(token_id) or _name(side, token_id) for token_id in ids)
