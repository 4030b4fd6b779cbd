"""Choosing a seeded random part of a source, in chunks of whole documents.

Parts fall into three strata by how little of them can be read alone: byte ranges of files of lines;
whole files and row groups, where there are many; and the rest, which is read through and cut into
chunks of which only the chosen ones are tokenized.
"""

import heapq
import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from random import Random

import numpy as np

from .. import readers
from ..errors import TokenloupeError
from ..readers.decoding import splits_at_newline
from ..readers.streams import HEAD_BYTES, located
from .local import Advance
from .sources import Held, Part, batches
from .text import Text

FEWEST_CHUNKS = 60  # With fewer, the interval is too narrow on text whose chunks differ much.
AIMED_CHUNKS = 400
LINES_PER_RANGE = 4
OUTSIZED = 10  # Times the mean size of a file or row group.
SMALLEST_CHUNK_BYTES = 2 << 10
LARGEST_CHUNK_BYTES = 8 << 20


@dataclass
class Stratum:
    """Chunks that were equally likely to be chosen. The totals are complete once `chosen` has ended."""

    work: int  # The bytes to get through.
    chosen: Iterator[Part] = field(default_factory=lambda: iter(()))
    sizes: list[int] = field(default_factory=list)  # Of those chosen so far.
    chunks: int = 0
    size: int = 0
    streamed: bool = False  # Whether choosing reads everything, and so reports the progress.


def as_share(given: float | str) -> float:
    text = str(given).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = math.nan
    if not 0 < share <= 1:
        raise TokenloupeError(
            f"--sample takes a share above 0 and up to 1, such as 0.01 or 1%, not {text!r}."
        )
    return share


def strata(parts: Sequence[Part], share: float, seed: int, advance: Advance) -> list[Stratum]:
    """`advance` hears of the bytes that streamed strata read."""
    random = Random(seed)
    held: list[Part] = [part for part in parts if isinstance(part, Held)]
    files = [file for part in parts if not isinstance(part, Held) for file in part.members or [part]]
    ranged = [file for file in files if _has_ranges(file) and file.size]
    coarse = [file for file in files if not _has_ranges(file)]
    whole = [unit for file in coarse for unit in _row_groups(file)]
    # A sample would mostly miss the few that are far larger, and then know nothing of their text.
    largest = OUTSIZED * sum(unit.size for unit in whole) / max(len(whole), 1)
    outsized = [unit for unit in whole if unit.size > largest]
    whole = [unit for unit in whole if unit.size <= largest]
    found = [_ranges(ranged, share, random)] if ranged else []
    if len(whole) >= 2 * FEWEST_CHUNKS:
        picks = [whole[index] for index in _picked(len(whole), share, random)]
        found.append(_listed(picks, len(whole), sum(unit.size for unit in whole)))
        held += outsized
    else:
        held += coarse
    if held:
        stratum = Stratum(sum(part.size for part in held), streamed=True)
        stratum.chosen = _streamed(stratum, held, share, random, advance)
        found.append(stratum)
    return found


def _has_ranges(file: readers.Part) -> bool:
    by_line = file.format == "jsonl" or file.unit == "line"
    return by_line and not file.compression and not file.cr_lines and splits_at_newline(str(file.encoding))


def _chunk_bytes(size: int, share: float) -> int:
    return min(max(int(size * share / AIMED_CHUNKS), SMALLEST_CHUNK_BYTES), LARGEST_CHUNK_BYTES)


def _picked(count: int, share: float, random: Random) -> list[int]:
    return sorted(random.sample(range(count), min(count, max(FEWEST_CHUNKS, math.ceil(count * share)))))


def _listed(picks: Sequence[Part], chunks: int, size: int) -> Stratum:
    sizes = [pick.size for pick in picks]
    return Stratum(sum(sizes), iter(picks), sizes, chunks, size)


def _ranges(files: list[readers.Part], share: float, random: Random) -> Stratum:
    size = sum(file.size for file in files)
    step = max(_chunk_bytes(size, share), LINES_PER_RANGE * _line_bytes(max(files, key=lambda f: f.size)))
    firsts = list(accumulate((math.ceil(file.size / step) for file in files), initial=0))
    picks = []
    for index in _picked(firsts[-1], share, random):
        at = bisect_right(firsts, index) - 1
        file, skipped = files[at], (index - firsts[at]) * step
        picks.append(replace(file, start=file.start + skipped, size=min(step, file.size - skipped)))
    return _listed(picks, firsts[-1], size)


def _line_bytes(file: readers.Part) -> int:
    """The mean length of the first lines. Ranges much shorter than a line would mostly hold none."""
    with located(file), open(file.path, "rb") as opened:
        head = opened.read(HEAD_BYTES)
    return len(head) // (head.count(b"\n") + 1)


def _row_groups(file: readers.Part) -> list[readers.Part]:
    if len(file.row_groups) < 2 or file.compression:
        return [file]
    size = max(1, file.size // len(file.row_groups))
    return [replace(file, size=size, row_groups=(group,)) for group in file.row_groups]


def _streamed(
    stratum: Stratum, parts: list[Part], share: float, random: Random, advance: Advance
) -> Iterator[Part]:
    """Each chunk draws a number. Those under `share` are chosen, and then the next lowest if they are few."""
    step = min(_chunk_bytes(stratum.work, share), 256 << 10)
    reserve: list[tuple[float, int, Held]] = []
    for batch in (batch for part in parts for batch in batches(part)):
        for text in Text(batch.documents).slices(step):
            stratum.chunks += 1
            stratum.size += len(text.data)
            draw = random.random()
            if draw < share:
                stratum.sizes.append(len(text.data))
                yield _copied(text)
            elif len(reserve) < FEWEST_CHUNKS:
                heapq.heappush(reserve, (-draw, stratum.chunks, _copied(text)))
            elif -draw > reserve[0][0]:
                heapq.heapreplace(reserve, (-draw, stratum.chunks, _copied(text)))
        advance(batch.consumed)
    for _, _, chunk in heapq.nlargest(FEWEST_CHUNKS - len(stratum.sizes), reserve):
        stratum.sizes.append(chunk.size)
        yield chunk


def _copied(text: Text) -> Held:
    """A slice would keep its whole batch in memory, and send it all to a worker."""
    return Held(text.where(np.ones(len(text), bool)).documents, len(text.data))
