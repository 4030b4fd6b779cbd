"""Whether B is A with more tokens, and nothing else."""

from ..formats import Kind
from ..text.messages import say
from ..text.spelling import quote
from . import added_tokens
from .findings import Difference, DiffExample, Stage
from .pair import Pair

_NEVER_ADDITIONS = (Stage.NORMALIZER, Stage.PRE_TOKENIZER, Stage.BOS_EOS)
_KINDS = {
    Kind.ORDINARY: say("ordinary"),
    Kind.ADDED: say("added"),
    Kind.SPECIAL: say("special"),
    Kind.BYTE: say("a byte token"),
}


def other_change(pair: Pair, differences: list[Difference]) -> str | None:
    """Name a way in which B differs from A that is not the adding of tokens, if there is one."""
    a, b = pair.a, pair.b
    for token_id, token in a.tokens.items():
        if (twin := b.tokens.get(token_id)) is None:
            return say("B lacks the id {id}, which is {token} in A.", id=token_id, token=quote(token.key))
        if twin.key != token.key:
            return say(
                "The id {id} is {a} in A and {b} in B.", id=token_id, a=quote(token.key), b=quote(twin.key)
            )
        if twin.kind is not token.kind:
            return say(
                "{token} is {a} in A and {b} in B.",
                token=quote(token.key),
                a=_KINDS[token.kind],
                b=_KINDS[twin.kind],
            )
    for side, other in pair.both_ways:
        if finding := next(added_tokens.matched_differently(pair, side, other), None):
            return finding.claim

    def uses_new(example: DiffExample | None) -> bool:
        return example is not None and not a.tokens.keys() >= set(example.ids_b)

    for difference in differences:
        if difference.stage in (Stage.VOCABULARY, Stage.ADDED_TOKENS):  # Only B's own tokens are left.
            continue
        for finding in difference.findings:
            if difference.stage in _NEVER_ADDITIONS or not uses_new(finding.example):
                return finding.claim
    for example in pair.disagreements if differences else ():
        if not uses_new(example):
            return say(
                "The ids differ on {text}, though B uses no new token there.", text=quote(example.text)
            )
    return None
