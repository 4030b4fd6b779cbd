"""A source's totals from a sample of it, with an interval.

In each stratum, the sample's totals are scaled by size (a ratio estimate), and the variance comes
from how far each chunk is from that ratio.
"""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from .. import fidelity
from ..formats import Tokenizer
from ..progress import Progress
from . import sampling
from .local import Runner
from .results import Measurement, Row, summarise
from .sources import Source
from .tally import Tally

CRITICAL = 2.0  # Student's t for 95%, at the fewest chunks that a stratum is sampled with.
# A chunk's figures: these, then each tokenizer's tokens, then each one's exact documents.
TEXT_FIGURES = ("documents", "bytes", "chars", "words")


def estimate(
    runner: Runner,
    source: Source,
    tokenizers: Sequence[Tokenizer],
    share: float,
    seed: int,
    progress: Progress,
) -> Measurement:
    done = 0

    def advance(consumed: int) -> None:
        nonlocal done
        done += consumed
        progress(done, sum(stratum.work for stratum in strata))

    strata = sampling.strata(source.parts, share, seed, advance)
    sample, count = Tally(len(tokenizers)), len(tokenizers)
    totals = np.zeros(len(TEXT_FIGURES) + 2 * count)
    deviations = [np.zeros((0, len(totals)))]
    # Strata are sampled at different rates, so their characters are weighted before they are pooled.
    characters, shortfalls = Counter[str](), [Counter[str]() for _ in tokenizers]
    for stratum in strata:
        own, figures = Tally(count), []
        watch = (lambda consumed: advance(0)) if stratum.streamed else advance
        size = int(stratum.work * share) if stratum.streamed else stratum.work
        with closing(runner(stratum.chosen, size, watch)) as tallies:
            for tally in tallies:
                figures.append(_figures(tally))
                own.append(tally)
        if not figures:
            continue
        scale = stratum.size / sum(stratum.sizes) if sum(stratum.sizes) else stratum.chunks / len(figures)
        totals += scale * np.sum(figures, axis=0)
        deviations.append(_deviations(np.array(figures, float), stratum))
        pairs = zip(
            [characters, *shortfalls], [own.text.characters, *(t.shortfall for t in own.tokens)], strict=True
        )
        for pooled, counts in pairs:
            pooled.update({character: n * round(1000 * scale) for character, n in counts.items()})
        sample.append(own)
    measured = summarise(source, tokenizers, sample)
    lost = [fidelity.lost_share(shortfall, characters) for shortfall in shortfalls]
    corpus = measured.corpus | dict(zip(TEXT_FIGURES, map(round, totals.tolist()), strict=False))
    corpus["words"] = None if measured.corpus["words"] is None else corpus["words"]
    rows, estimates, spread = [], [], np.vstack(deviations)
    for index, row in enumerate(measured.rows):
        column = len(TEXT_FIGURES) + index
        tokens = round(totals[column])
        exact = round(totals[column + count])
        if row["exact_documents"] < sample.text.documents:
            exact = min(exact, corpus["documents"] - 1)
        fragments = round(row["fragments"] * tokens / (row["tokens"] or 1))
        # Rényi efficiency depends on how much text is seen, so a sample's says little of the whole's.
        rows.append(
            row
            | {"tokens": tokens, "exact_documents": exact, "lost_share": lost[index], "fragments": fragments}
            | {"renyi_efficiency": None}
        )
        estimates.append(
            {"estimate": True, "sampled_bytes": sample.text.bytes, "seed": seed}
            | _intervals(totals, spread, column, row["tokens"])
        )
    return replace(
        measured,
        corpus=corpus,
        rows=rows,
        estimates=estimates,
        notes=[_note(sample, corpus, seed), *source.notes],
    )


def _figures(tally: Tally) -> list[int]:
    text = tally.text
    return [
        *(text.documents, text.bytes, text.characters.total(), text.words),
        *(int(tokens.histogram.sum()) for tokens in tally.tokens),
        *(tokens.exact for tokens in tally.tokens),
    ]


def _deviations(figures: np.ndarray, stratum: sampling.Stratum) -> np.ndarray:
    """A row for each chunk, scaled so that a column's sum of squares is the variance of its total."""
    taken, sizes = len(figures), np.array(stratum.sizes, float)
    residuals = figures - np.outer(sizes, figures.sum(axis=0) / (sizes.sum() or 1))
    expansion = stratum.size / sizes.sum() if sizes.sum() else 0
    return residuals * expansion * math.sqrt((1 - taken / stratum.chunks) * taken / max(taken - 1, 1))


def _intervals(totals: np.ndarray, deviations: np.ndarray, column: int, counted: int) -> Row:
    size, tokens = float(totals[1]), float(totals[column])
    margin = CRITICAL * float(np.linalg.norm(deviations[:, column]))
    low = high = None
    if tokens:
        ratio = size / tokens
        ratio_margin = (
            CRITICAL * float(np.linalg.norm(deviations[:, 1] - ratio * deviations[:, column])) / tokens
        )
        low, high = max(ratio - ratio_margin, 0), ratio + ratio_margin
    return {
        "tokens_low": max(round(tokens - margin), counted),
        "tokens_high": round(tokens + margin),
        "bytes_per_token_low": low,
        "bytes_per_token_high": high,
    }


def _note(sample: Tally, corpus: Row, seed: int) -> str:
    if not sample.text.documents:
        return "The sample holds no document, so this estimate says nothing. Raise --sample, or leave it out."
    return (
        f"Every figure is an estimate, from {sample.text.documents:,} documents "
        f"({100 * sample.text.bytes / (corpus['bytes'] or 1):.3g}% of the text, seed {seed}). "
        "tokens_low to tokens_high is a 95% interval. Fidelity speaks for the sample only."
    )
