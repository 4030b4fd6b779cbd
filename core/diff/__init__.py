"""Why two tokenizers cut text differently.

Each stage is compared by what it does, so that formats don't matter. A claim comes with a text on
which both tokenizers were run, or says that none turned up.
"""

from ..explain.cache import Recent
from ..formats import Tokenizer
from ..formats.base import refusing
from . import added_tokens, bos_eos, merges, normalizer, pre_tokenizer, unknown, vocabulary
from .findings import Difference, Example, Finding, Mode, Report, Stage
from .pair import Pair

__all__ = ["Difference", "Example", "Finding", "Mode", "Report", "Stage", "diff"]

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

_reports: Recent[Report] = Recent(64)


def diff(a: Tokenizer, b: Tokenizer) -> Report:
    """The stages that differ. Its sentences call the two tokenizers A and B."""
    with refusing(f"{a.name} and {b.name} could not be compared", "Check that each loads and encodes."):
        return _reports.get((a.blueprint.fingerprint, b.blueprint.fingerprint), lambda: _report(Pair(a, b)))


def _report(pair: Pair) -> Report:
    differences = []
    for stage, compare in CHECKS.items():
        findings = sorted(compare(pair), key=lambda finding: finding.example is None)[:MAX_FINDINGS]
        if findings:
            differences.append(Difference(stage, tuple(findings)))
    shown = any(difference.example for difference in differences if difference.stage is not Stage.BOS_EOS)
    if not shown and (rest := unknown.unexplained(pair, quiet=not differences)):
        own = [d.findings for d in differences if d.stage is Stage.UNKNOWN]
        differences = [d for d in differences if d.stage is not Stage.UNKNOWN]
        differences.append(Difference(Stage.UNKNOWN, (rest, *(own[0] if own else ()))))
    return Report(tuple(differences), _compared(pair))


def _compared(pair: Pair) -> str:
    a, b = pair.a, pair.b
    return (
        f"Compared the normalizers, the pre-tokenizers, {len(a.vocabulary):,} and {len(b.vocabulary):,} "
        f"ordinary tokens with their ids, the order of merges or the scores, {len(a.added):,} and "
        f"{len(b.added):,} added tokens, BOS and EOS, and unknown characters. "
        f"Ran both on {pair.runs:,} texts. Truncation, padding and dropout are always off, so not compared."
    )
