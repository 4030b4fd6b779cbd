"""How far a cost would move on another sample of the same kind of text.

Blocks of neighbouring documents are resampled, not documents, since neighbours often come from one
page. Every tokenizer sees the same resamples, so text that is hard for all of them cancels out.
"""

import zlib

import numpy as np

RESAMPLES = 2000
MIN_DOCUMENTS = 10


def resampled_costs(corpus: str, block_tokens: np.ndarray, block_bytes: np.ndarray) -> np.ndarray:
    """Tokens per byte, as tokenizers × resamples, from tokenizers × blocks.

    The corpus's id is the seed: each corpus is drawn on its own, and alike in every mix.
    """
    blocks = len(block_bytes)
    draws = np.random.default_rng(zlib.crc32(corpus.encode())).integers(blocks, size=(RESAMPLES, blocks))
    draws += np.arange(RESAMPLES)[:, None] * blocks
    counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).T.astype(float)
    sizes = block_bytes @ counts
    # A resample of blank documents alone says nothing, so it stands at the whole corpus's cost.
    whole = np.repeat(block_tokens.sum(axis=1, keepdims=True) / block_bytes.sum(), RESAMPLES, axis=1)
    return np.divide(block_tokens @ counts, sizes, out=whole, where=sizes > 0)


def interval(samples: np.ndarray) -> np.ndarray:
    """The two ends of the 95% percentile interval, along the last axis."""
    return np.percentile(samples, [2.5, 97.5], axis=-1)


def significantly_better(costs: np.ndarray) -> np.ndarray:
    """`[i, j]` is true where the whole interval of cost i − cost j is below 0."""
    better = np.zeros((len(costs), len(costs)), dtype=bool)
    for i, cost in enumerate(costs):
        differences = cost - costs
        # Most pairs have one sign in every resample, and need no sorting.
        better[i] = differences.max(axis=1) < 0
        unsure = ~better[i] & (differences.min(axis=1) < 0)
        if unsure.any():
            better[i, unsure] = interval(differences[unsure])[1] < 0
    return better
