"""Why two tokenizers cut text differently.

Each stage is compared by what it does, so that formats don't matter. A claim comes with a text on
which both tokenizers were run, or says that none turned up.
"""

import threading
from typing import TYPE_CHECKING

from cachetools import LRUCache, cached

from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..formats.base import by_fingerprint, wrap_errors
from ..progress import Progress, silent
from ..text.messages import say, say_count, sentences
from . import added_tokens, additions, bos_eos, merges, normalizer, pre_tokenizer, unknown, vocabulary
from .findings import Difference, DiffExample, Mode, Observation, Report, Stage
from .pair import Pair

if TYPE_CHECKING:
    from ..measuring.sources import Source

__all__ = ["DiffExample", "Difference", "Mode", "Observation", "Report", "Stage", "diff", "diff_on"]

CHECKS = {
    Stage.NORMALIZER: normalizer.compare,
    Stage.PRE_TOKENIZER: pre_tokenizer.compare,
    Stage.VOCABULARY: vocabulary.compare,
    Stage.MERGES: merges.compare,
    Stage.ADDED_TOKENS: added_tokens.compare,
    Stage.BOS_EOS: bos_eos.compare,
    Stage.UNKNOWN: unknown.compare,
}
MAX_FINDINGS = 4  # For each stage.

_ONE_AT_A_TIME = threading.Lock()  # A comparison holds both vocabularies several times over.


@cached(LRUCache(64), by_fingerprint, condition=threading.Condition())
def diff(a: Tokenizer, b: Tokenizer) -> Report:
    """Find the stages that differ. The sentences call the two tokenizers A and B."""
    with (
        wrap_errors(
            say("{a} and {b} could not be compared", a=a.name, b=b.name),
            say("Check that each loads and encodes."),
        ),
        _ONE_AT_A_TIME,
    ):
        return _report(Pair(a, b))


def diff_on(a: Tokenizer, b: Tokenizer, *corpora: "Source", progress: Progress = silent) -> Report:
    """Run `diff`, and add a row for each corpus on which the ids differ."""
    from . import corpus

    report = diff(a, b)
    differences, compared, other_change = list(report.differences), report.compared, report.other_change

    def uses_addition(example: DiffExample) -> bool:
        return report.other_change is None and any(token_id not in a.ids for token_id in example.ids_b)

    notes: list[str] = []
    for source in corpora:
        outcome = corpus.compare(a, b, source, uses_addition, progress)
        if not outcome.documents:
            raise TokenloupeError(
                say("{corpus} holds no documents, so nothing was compared on it.", corpus=source.name)
            )
        on_corpus = say_count(
            "Compared the ids on {count:,} document of {corpus}.",
            "Compared the ids on {count:,} documents of {corpus}.",
            outcome.documents,
            corpus=source.name,
        )
        compared = sentences(compared, on_corpus)
        notes += outcome.notes
        if outcome.difference:
            differences.append(outcome.difference)
        if outcome.unexcused and not other_change:
            other_change = say_count(
                "The ids differ on {count:,} document of {corpus} where B uses no new token.",
                "The ids differ on {count:,} documents of {corpus} where B uses no new token.",
                outcome.unexcused,
                corpus=source.name,
            )
    return Report(tuple(differences), compared, other_change, tuple(notes))


def _report(pair: Pair) -> Report:
    differences = []
    for stage, compare in CHECKS.items():
        findings = sorted(compare(pair), key=lambda finding: finding.example is None)[:MAX_FINDINGS]
        if findings:
            differences.append(Difference(stage, tuple(findings)))
    shown = any(difference.example for difference in differences if difference.stage is not Stage.BOS_EOS)
    if not shown and (rest := unknown.last_resort(pair, quiet=not differences)):
        own = [d.findings for d in differences if d.stage is Stage.UNKNOWN]
        differences = [d for d in differences if d.stage is not Stage.UNKNOWN]
        differences.append(Difference(Stage.UNKNOWN, (rest, *(own[0] if own else ()))))
    return Report(tuple(differences), _describe_checks(pair), additions.other_change(pair, differences))


def _describe_checks(pair: Pair) -> str:
    return say(
        "Compared the normalizers, the pre-tokenizers, {a:,} and {b:,} ordinary tokens with their ids, the "
        "order of merges or the scores, {added_a:,} and {added_b:,} added tokens, BOS and EOS, and unknown "
        "characters. Ran both on {texts:,} texts. Truncation, padding and dropout are always off.",
        a=len(pair.a.vocabulary),
        b=len(pair.b.vocabulary),
        added_a=len(pair.a.added),
        added_b=len(pair.b.added),
        texts=pair.runs,
    )
