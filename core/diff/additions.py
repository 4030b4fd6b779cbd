"""Whether B is A with more tokens, and nothing else."""

from ..text.spelling import quoted
from . import added_tokens
from .findings import Difference, Example, Stage
from .pair import Pair

_NEVER_ADDITIONS = (Stage.NORMALIZER, Stage.PRE_TOKENIZER, Stage.BOS_EOS)


def other_change(pair: Pair, differences: list[Difference]) -> str | None:
    """Name a way in which B differs from A that is not the adding of tokens, if there is one."""
    a, b = pair.a, pair.b
    for token_id, token in a.tokens.items():
        if (twin := b.tokens.get(token_id)) is None:
            return f"B lacks the id {token_id}, which is {quoted(token.key)} in A."
        if twin.key != token.key:
            return f"The id {token_id} is {quoted(token.key)} in A and {quoted(twin.key)} in B."
        if twin.kind is not token.kind:
            return f"{quoted(token.key)} is {token.kind} in A and {twin.kind} in B."
    if finding := next(added_tokens.treated_apart(pair), None):
        return finding.claim

    def uses_new(example: Example | None) -> bool:
        return example is not None and not a.tokens.keys() >= set(example.ids_b)

    for difference in differences:
        if difference.stage in (Stage.VOCABULARY, Stage.ADDED_TOKENS):  # Only B's own tokens are left.
            continue
        for finding in difference.findings:
            if difference.stage in _NEVER_ADDITIONS or not uses_new(finding.example):
                return finding.claim
    for example in pair.disagreements if differences else ():
        if not uses_new(example):
            return f"The ids differ on {quoted(example.text)}, though B uses no new token there."
    return None
