"""How far a cost would move on another sample of the same kind of text.

Blocks of neighbouring documents are resampled, not documents, since neighbours often come from one
page. Every tokenizer sees the same resamples, so text that is hard for all of them cancels out.
"""

import zlib
from functools import lru_cache

import numpy as np

RESAMPLES = 2000
MIN_DOCUMENTS = 10


def resampled_costs(seed: str, block_tokens: np.ndarray, block_bytes: np.ndarray) -> np.ndarray:
    """Resample the blocks, and give tokens per byte as tokenizers × resamples."""
    counts = _draws(seed, len(block_bytes))
    sizes = block_bytes @ counts
    # A resample of blank documents alone says nothing, so it stands at the whole corpus's cost.
    whole = np.repeat(block_tokens.sum(axis=1, keepdims=True) / block_bytes.sum(), RESAMPLES, axis=1)
    return np.divide(block_tokens @ counts, sizes, out=whole, where=sizes > 0)


@lru_cache(maxsize=16)
def _draws(seed: str, blocks: int) -> np.ndarray:
    """Draw the blocks, and give how often each was drawn as blocks × resamples."""
    draws = np.random.default_rng(zlib.crc32(seed.encode())).integers(blocks, size=(RESAMPLES, blocks))
    draws += np.arange(RESAMPLES)[:, None] * blocks
    return np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).T.astype(float)


def interval(samples: np.ndarray) -> np.ndarray:
    """The two ends of the 95% percentile interval, along the last axis."""
    return np.percentile(samples, [2.5, 97.5], axis=-1)


def significantly_better(costs: np.ndarray) -> np.ndarray:
    """Give a matrix whose `[i, j]` is true where the whole interval of cost i − cost j is below 0."""
    below = np.array([np.count_nonzero(cost < costs, axis=1) for cost in costs]).reshape(
        len(costs), len(costs)
    )
    # The interval ends between two neighbours in sorted order. Only where their signs differ must we sort.
    edge = int(0.975 * (costs.shape[1] - 1)) + 1
    better = below > edge
    for i, j in np.argwhere(below == edge):
        better[i, j] = interval(costs[i] - costs[j])[1] < 0
    return better
