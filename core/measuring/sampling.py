"""Choosing a seeded sample of a source, spread over all of it and by size.

The source's bytes are cut into equal stretches, one byte of each is drawn at random, and the chunk of
whole documents around that byte stands for the stretch. So no long run of other text is passed over,
and a document is as likely to be taken as it is long.

Parts fall into three strata by how little of them can be read alone: byte ranges of files of lines;
whole files and row groups, where there are many; and the rest, which is read through.
"""

import math
import mmap
import operator
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain, count
from random import Random
from typing import Any

import numpy as np

from .. import readers
from ..errors import TokenloupeError
from ..progress import Progress
from ..readers import Batch, UnreadText
from ..readers.planning import has_ranges
from ..readers.streams import locate_errors, open_part
from .sources import InMemory, Part, batches, in_memory
from .text import Text, taken

FEWEST_STRETCHES = 200  # So that any run of 1% of the source holds a whole one.
AIMED_STRETCHES = 400
FEWEST_WHOLE_UNITS = 300  # With fewer files or row groups, a sound sample would read most of them.
OUTSIZED = 10  # Times the mean size of a file or row group.
SMALLEST_CHUNK_BYTES = 256
LARGEST_CHUNK_BYTES = 8 << 20
_LOOK_AHEAD_BYTES = 8 << 20


@dataclass
class Stratum:
    """The chunks of some parts. The lists grow as `chosen` goes on, and `size` is final when it ends."""

    work: int  # The bytes to get through.
    chosen: Iterable[Part] = ()
    sizes: list[int] = field(default_factory=list)  # Of each chunk.
    hits: list[int] = field(default_factory=list)  # How many stretches each stands for.
    size: int = 0
    stretch: float = 0  # Its bytes. With 0, the chunks are the whole.
    read: int = 0
    streamed: bool = False  # Whether choosing reads everything, and so reports the progress.
    left_out: UnreadText = field(default_factory=UnreadText)  # What that reading passed over.

    def add(self, size: int, hits: int) -> None:
        self.sizes.append(size)
        self.hits.append(hits)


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


def as_seed(given: Any) -> int:
    try:
        return operator.index(given)
    except TypeError:
        raise TokenloupeError(f"The seed must be a whole number, not {given!r}.") from None


def strata(parts: Sequence[Part], share: float, seed: int, progress: Progress) -> list[Stratum]:
    """Divide the parts into strata. `progress` hears of the bytes that the streamed one, the last, reads."""
    size = sum(part.size for part in parts)
    files = [file for part in parts if not isinstance(part, InMemory) for file in part.files]
    is_packed = any(file.is_packed or file.row_groups for file in files)
    if share == 1 or (size <= FEWEST_STRETCHES * SMALLEST_CHUNK_BYTES and not is_packed):
        return [Stratum(size, parts, [part.size for part in parts], [1] * len(parts), size)]
    random = Random(seed)
    # A line can cross from one part into the next, so each file is taken whole.
    ranged = [
        replace(f, size=f.stamp.size) for f in files if has_ranges(f) and f.stamp and f.size and not f.start
    ]
    coarse = [file for file in files if not has_ranges(file)]
    units = [unit for file in coarse for unit in _row_groups(file) if unit.size]
    # One that is far larger would surely be drawn, and then be tokenized whole.
    largest = OUTSIZED * sum(unit.size for unit in units) / max(len(units), 1)
    outsized, units = [u for u in units if u.size > largest], [u for u in units if u.size <= largest]
    streamed: list[Part] = [part for part in parts if isinstance(part, InMemory)]
    found = [_ranges(ranged, share, random)] if ranged else []
    if len(units) >= FEWEST_WHOLE_UNITS:
        stretches = max(math.ceil(len(units) * share), min(FEWEST_STRETCHES, len(units) // 5))
        found.append(_draw_chunks(units, stretches, random, lambda unit, _: unit))
        streamed += outsized
    else:
        streamed += coarse
    if streamed:
        stratum = Stratum(sum(part.size for part in streamed), streamed=True)
        stratum.chosen = _stream_chunks(stratum, streamed, share, random, progress)
        found.append(stratum)
    return found


def _row_groups(file: readers.Part) -> list[readers.Part]:
    """List the row groups, each sized by its uncompressed bytes, which say better how much text it holds."""
    if len(file.row_groups) < 2 or file.is_packed:
        return [file]
    total = sum(group.expanded for group in file.row_groups)
    return [
        replace(file, size=max(1, file.size * g.expanded // total), row_groups=(g,)) for g in file.row_groups
    ]


def _layout(size: float, share: float) -> tuple[int, int]:
    """The bytes of a chunk, and the number of stretches."""
    step = int(min(max(size * share / AIMED_STRETCHES, SMALLEST_CHUNK_BYTES), LARGEST_CHUNK_BYTES))
    return step, max(FEWEST_STRETCHES, round(size * share / step))


def _ranges(files: list[readers.Part], share: float, random: Random) -> Stratum:
    step, stretches = _layout(sum(file.size for file in files), share)

    def lines_around(file: readers.Part, at: int) -> readers.Part:
        """The line that holds the byte, with all that begin in the same `step` bytes."""
        with (
            locate_errors(file),
            open_part(file) as handle,
            mmap.mmap(handle.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            cell = (data.rfind(b"\n", 0, at) + 1) // step * step
            start = data.find(b"\n", cell - 1) + 1 if cell else 0
            end = data.find(b"\n", cell + step - 1, file.size) + 1 or file.size
        return replace(file, start=start, size=end - start)

    return _draw_chunks(files, stretches, random, lines_around)


def _draw_chunks(
    files: list[readers.Part],
    stretches: int,
    random: Random,
    around: Callable[[readers.Part, int], readers.Part],
) -> Stratum:
    """The chunks around a random byte of each stretch.

    Those at the two ends come too, standing for nothing: a sorted source has its extremes there, which
    the interval should know of.
    """
    starts = list(accumulate((file.size for file in files), initial=0))
    chosen = list[readers.Part]()
    stratum = Stratum(0, chosen, size=starts[-1], stretch=starts[-1] / stretches)
    points = [(int((index + random.random()) * stratum.stretch), 1) for index in range(stretches)]
    end = 0
    for point, hits in [(0, 0), *points, (stratum.size - 1, 0)]:
        if point >= end:
            index = bisect_right(starts, point) - 1
            chosen.append(chunk := around(files[index], point - starts[index]))
            end = starts[index] + chunk.start + chunk.size
            stratum.add(chunk.size, 0)
        stratum.hits[-1] += hits
    stratum.work = sum(stratum.sizes)
    return stratum


def _stream_chunks(
    stratum: Stratum, parts: list[Part], share: float, random: Random, progress: Progress
) -> Iterator[Part]:
    """Read everything once. The first batches tell how much text to expect, and so how long a stretch is."""
    stream, head, held = (batch for part in parts for batch in batches(part)), list[Batch](), 0
    for batch in stream:
        head.append(batch)
        if (held := held + int(_ends(Text(batch.documents))[-1])) > _LOOK_AHEAD_BYTES:
            break
    expected = held * max(1, stratum.work / (sum(batch.consumed for batch in head) or stratum.work or 1))
    step, stretches = _layout(expected, share)
    stratum.stretch = max(1, expected / stretches)
    points = (int((index + random.random()) * stratum.stretch) for index in count())
    point = next(points)
    for batch in chain(head, stream):
        text = Text(batch.documents)
        ends = _ends(text)
        firsts = np.append(np.flatnonzero(np.diff(ends[:-1] // step, prepend=-1)), len(text))
        bounds = ends[firsts] + stratum.size
        while point < bounds[-1]:
            index, hits = int(np.searchsorted(bounds, point, "right")) - 1, 0
            while point < bounds[index + 1]:
                point, hits = next(points), hits + 1
            stratum.add(int(bounds[index + 1] - bounds[index]), hits)
            yield _copy(batch, np.arange(firsts[index], firsts[index + 1]))
        stratum.size = int(bounds[-1])
        stratum.read += batch.consumed
        stratum.left_out += batch.left_out
        progress("Sampling", stratum.read, stratum.work)


def _ends(text: Text) -> np.ndarray:
    """Give where each document begins and the last ends. Each takes a byte more, so empty ones count."""
    return text.offsets + np.arange(len(text) + 1)


def _copy(batch: Batch, indexes: np.ndarray) -> InMemory:
    """Copy these documents. A slice would keep its whole batch in memory, and send it all to a worker."""
    documents = taken(batch.documents, indexes)
    return in_memory(Batch(documents, 0, files=batch.files[indexes], lines=batch.lines[indexes]))
