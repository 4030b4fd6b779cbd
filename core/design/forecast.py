"""How often each token of a vocabulary would be used in more text of the same kind.

Most tokens occur once or never, so their counts say little. But the tokens that the next text will bring
are like those that this one brought once (Good and Turing). So a logistic regression learns to tell those
from the unseen ones, by their rank and by how much they look like the other tokens in use.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

ZIPF_OFFSET = 100  # The token at a rank is used in proportion to 1 / (rank + this).
LONGEST_GRAM = 4
LEANING = 2.0  # The tokens that must hold a run of letters before their own rate outweighs the general one.
BURSTS = 1.0  # The shape of the gamma prior. The higher, the less a token's own count is trusted.
NEW_TOPICS = 1.6  # Text on other topics brings more new words than new endings.
NEWTON_STEPS = 12


def expected_uses(
    texts: Sequence[str], uses: np.ndarray, once: np.ndarray, words: Sequence[str]
) -> np.ndarray:
    """Forecast the uses of `texts`: the tokens, commonest first, with a space at the start of a word."""
    seen = uses > 0
    features = _features(texts, seen, words)
    rare = once | ~seen
    weights = _fit(features[rare], once[rare], np.where(once, uses, 1)[rare])
    starts = np.array([text.startswith(" ") for text in texts])
    usual = np.exp(np.clip(features @ weights, -30, 10)) * np.where(starts, NEW_TOPICS, 1)
    return usual * (BURSTS + uses) / (BURSTS + usual)


def _features(texts: Sequence[str], seen: np.ndarray, words: Sequence[str]) -> np.ndarray:
    """Give each token a row of features, its rank first. None depends on whether it was seen itself."""
    bare = [text.lstrip(" ") for text in texts]
    folded = [text.lower() for text in bare]
    starts = np.array([text.startswith(" ") for text in texts])
    capital = np.array([text[:1].isupper() for text in bare])
    rank = np.log(np.arange(len(texts)) + ZIPF_OFFSET)
    columns = [rank, (rank - rank.mean()) ** 2, np.ones(len(texts)), starts, capital]
    columns += [np.log1p(list(map(len, bare))), np.array([text[:1].isalpha() for text in bare])]

    numbers = {text: number for number, text in enumerate(dict.fromkeys(folded))}
    twins = np.array([numbers[text] for text in folded])
    columns += [np.bincount(group, seen)[group] > seen for group in (twins, 2 * twins + starts)]
    ordered = sorted(word.lstrip(" ").lower() for word in words)
    begun = np.array(
        [bisect_left(ordered, text + "\U0010ffff") - bisect_left(ordered, text) for text in folded]
    )
    begun = np.maximum(begun - (seen & starts), 0)  # The other words that begin with it.
    columns += [begun > 0, np.log1p(begun), *_likeness([text.lower() for text in texts], seen)]

    plain = np.column_stack(columns)
    return np.hstack([plain, plain * starts[:, None], plain * capital[:, None]])


def _likeness(texts: Sequence[str], seen: np.ndarray) -> list[np.ndarray]:
    """Give the mean and lowest log rate of other tokens that share each token's runs of 1 to 4 letters.

    The rate of a run that few tokens hold leans on that of its shorter runs.
    """
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.int64)
    lengths = np.array(list(map(len, texts)))
    token, starts = np.repeat(np.arange(len(texts)), lengths), np.cumsum(lengths) - lengths
    inside = np.arange(len(codes)) - starts[token]
    own, gram = seen[token], np.zeros(len(codes), np.int64)
    rate, columns = np.full(len(codes), (seen.sum() + 1) / (len(seen) + 2)), []
    for size in range(LONGEST_GRAM):
        # The run that ends at each place, which is cut short at the token's start.
        _, gram = np.unique(
            gram << 21 | np.where(inside >= size, np.roll(codes, size), 0), return_inverse=True
        )
        others, others_seen = np.bincount(gram)[gram] - 1, np.bincount(gram, own)[gram] - own
        rate = (others_seen + LEANING * rate) / (others + LEANING)
        logs = np.log(rate)
        columns += [np.add.reduceat(logs, starts) / lengths, np.minimum.reduceat(logs, starts)]
    return columns


def _fit(features: np.ndarray, outcome: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Fit a logistic regression by Newton's method. With no evidence, it is Zipf's law on the rank."""
    prior = -np.eye(features.shape[1])[0]
    fitted = prior.copy()
    for _ in range(NEWTON_STEPS):
        chance = 1 / (1 + np.exp(-np.clip(features @ fitted, -30, 30)))
        slope = features.T @ (weight * (outcome - chance)) - (fitted - prior)
        curvature = (features.T * (weight * chance * (1 - chance))) @ features + np.eye(len(prior))
        change = np.linalg.solve(curvature, slope)
        fitted += change / max(1, np.abs(features @ change).mean() if len(features) else 0)
    return fitted
