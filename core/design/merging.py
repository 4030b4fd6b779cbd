"""Continue BPE training from where a tokenizer's own merges stop.

The method is that of Purason et al., "Teaching Old Tokenizers New Words" (arXiv 2512.03989).

All words lie in one linked list of ids. Every place of a pair is known when the younger of its two
tokens is made, and later merges can only take places away. So a pair is queued once with an upper
bound, and counted again only when it reaches the front. Nothing is updated after a merge.
"""

import heapq
from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

from .words import MANY, Words

GAP = -1  # Between words, and in place of a token that takes no merge or was merged away.
Parts = tuple[int, ...]  # Two ids, or the byte tokens of one character.
# The negative of a score or of a bound on it, a serial number for ties, the parts, and their places.
Candidate = tuple[float, int, Parts, np.ndarray]


class Merger:
    """`ids` holds each word and then a GAP, and `word` says whose each place is."""

    def __init__(self, words: Words, ids: np.ndarray, word: np.ndarray, first_id: int) -> None:
        self._words, self._ids, self._word, self._first_id = words, ids, word, first_id
        self._weight = words.weight[word]
        self._next = np.arange(1, len(ids) + 1, dtype=np.int32)
        self._previous = np.arange(-1, len(ids) - 1, dtype=np.int32)  # Before the first is the last GAP.
        self._queue: list[Candidate] = []
        self._order = count()
        self._characters: set[Parts] = set()
        self._offer(np.arange(len(ids) - 1, dtype=np.int32))

    def offer_character(self, byte_tokens: Parts, places: np.ndarray) -> None:
        """Let a character that falls back to bytes compete. Until it wins, its places hold a GAP."""
        self._characters.add(byte_tokens)
        heapq.heappush(self._queue, (-np.inf, next(self._order), byte_tokens, places))

    def learn(self, allowed: Callable[[Parts], bool]) -> Iterator[tuple[Parts, int]]:
        """Yield each token's parts and uses, the most useful first, while any occurs in two documents."""
        new_id, queue = self._first_id, self._queue
        while queue:
            _, order, parts, places = heapq.heappop(queue)
            is_pair, remaining = parts not in self._characters, places
            if is_pair:
                remaining = places[
                    (self._ids[places] == parts[0]) & (self._ids[self._next[places]] == parts[1])
                ]
                places = self._apart(remaining) if parts[0] == parts[1] else remaining
            word = self._word[places]
            if not self._in_several_documents(word):
                continue
            score = self._score(word) * (len(parts) - 1)
            if queue and -score > queue[0][0]:
                heapq.heappush(queue, (-score, order, parts, remaining))
            elif allowed(parts):
                if is_pair:
                    self._unlink_following(places)
                self._ids[places] = new_id
                before = self._previous[places]
                self._offer(np.concatenate((before[self._ids[before] != new_id], places)))
                new_id += 1
                yield parts, int(self._words.count[word].sum())

    def _offer(self, places: np.ndarray) -> None:
        """Queue the pairs that start at these places."""
        left, right = self._ids[places], self._ids.take(self._next[places], mode="wrap")
        real = (left != GAP) & (right != GAP)
        keys = (left[real].astype(np.int64) << 32) | right[real]
        if not len(keys):
            return
        order = keys.argsort(kind="stable")
        places, keys = places[real][order], keys[order]
        edges = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1], [True])))
        starts, ends = edges[:-1], edges[1:]
        bounds = np.add.reduceat(self._weight[places], starts)
        shared = (ends - starts > 1) | (self._words.document[self._word[places[starts]]] == MANY)
        columns = (column[shared].tolist() for column in (bounds, keys[starts], starts, ends))
        for bound, key, start, end in zip(*columns, strict=True):
            pair = (key >> 32, key & 0xFFFFFFFF)
            heapq.heappush(self._queue, (-bound, next(self._order), pair, places[start:end]))

    def _apart(self, places: np.ndarray) -> np.ndarray:
        """Keep the places that don't overlap: in "aaaa", every other one is merged."""
        index = np.arange(len(places))
        overlaps = self._next[np.roll(places, 1)] == places
        return places[(index - np.maximum.accumulate(np.where(overlaps, 0, index))) % 2 == 0]

    def _in_several_documents(self, word: np.ndarray) -> bool:
        document = self._words.document[word]
        return len(word) > 0 and bool(document[0] == MANY or (document != document[0]).any())

    def _score(self, word: np.ndarray) -> float:
        """Sum the words' weights. Words that occur in the same passage, and only there, count as one."""
        passage, weight = self._words.passage[word], self._words.weight[word]
        local = passage != MANY
        once = dict(zip(passage[local].tolist(), weight[local].tolist(), strict=True))
        return float(weight[~local].sum()) + sum(once.values())

    def _unlink_following(self, places: np.ndarray) -> None:
        following = self._next[places]
        self._ids[following] = GAP
        self._next[places] = beyond = self._next[following]
        self._previous[beyond] = places
