"""What becomes of characters that have no token, and differences that no stage accounts for."""

from functools import partial

from ..explain.json_stages import JsonStages
from ..formats.tokenizer_json import JsonTokenizer
from ..text.messages import say, sentences
from ..text.spelling import quote
from . import probes
from .findings import Observation
from .pair import Pair, Side
from .wording import contrast, describe_change

RARE = ("𓀀𓀁", "ꙮ꧁", "\x04\x06", "\U000f0000\U000f0001")


def compare(pair: Pair) -> list[Observation]:
    for text in RARE:
        reaches_both = all(text in side.normal(text) for side in (pair.a, pair.b))
        if reaches_both and not _spelled_differently(pair, text):
            claim = contrast(pair, partial(_describe_handling, text, pair.same_pieces))
            if claim and (example := next(pair.run([text]), None)):
                return [Observation(sentences(say("Some characters have no token."), claim), example)]
    return []


def _spelled_differently(pair: Pair, text: str) -> bool:
    """Whether one vocabulary is handed the text in two spellings, which is the pre-tokenizer's doing."""
    a, b = pair.a.stages, pair.b.stages
    if not (pair.same_pieces and isinstance(a, JsonStages) and isinstance(b, JsonStages)):
        return False
    return "".join(a.spell_pieces(text)) != "".join(b.spell_pieces(text))


def _describe_handling(text: str, by_name: bool, side: Side, one: str) -> str | None:
    tokens = [side.tokens[token_id] for token_id in side.tokenizer.encode(text)]
    data = b"".join(token.data for token in tokens)
    if unknown := [token for token in tokens if token.id == side.tokenizer.unk_id]:
        name = quote(unknown[0].piece) if by_name else say("unknown token")
        if len(unknown) > 1:
            return say("{one} gives one {token} for each.", one=one, token=name)
        return say("{one} gives one {token} for a whole run of them.", one=one, token=name)
    if not data.strip():
        return say("{one} drops them.", one=one)
    return say("{one} spells them in bytes.", one=one) if text.encode() in data else None


def last_resort(pair: Pair, *, quiet: bool) -> Observation | None:
    """Search for any difference, as no stage gave an example. `quiet` is whether none had a finding."""
    if example := next(iter(pair.disagreements), None):
        return Observation(say("The ids differ on this text, and no single stage accounts for it."), example)
    a, b = pair.a.tokenizer, pair.b.tokenizer
    if not (quiet and isinstance(a, JsonTokenizer) and isinstance(b, JsonTokenizer)):
        return None
    for ids in a.encode_batch(probes.ALL):
        if (ours := a.decode(ids)) != (theirs := b.decode(ids)):
            claim = say(
                "Only decoding differs ({changes}): A turns {ids} into {a}, and B into {b}.",
                changes=describe_change(a.stages["decoder"], b.stages["decoder"]),
                ids=str(ids),
                a=quote(ours),
                b=quote(theirs),
            )
            return Observation(claim, None)
    options = [
        [{"type": "model", "unk_token": t.unk_id, "byte_fallback": t.byte_fallback, "fuse_unk": fuses}]
        for t in (a, b)
        for fuses in [getattr(t.backend.model, "fuse_unk", None)]
    ]
    if options[0] != options[1]:
        claim = say(
            "The settings for unknown characters differ: {changes}.", changes=describe_change(*options)
        )
        return Observation(claim, None)
    return None
