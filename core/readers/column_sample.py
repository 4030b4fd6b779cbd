"""The sample of records by which the text's column is chosen.

It is the first records, and the first values of each field that those leave empty.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from .cells import CHAT_NAMES, fold_name
from .fields import Column, leaves, survey
from .limits import BATCH_BYTES, SAMPLE_ROWS
from .model import Path, ReadOptions
from .streams import Meter

LATE_VALUES = 16  # Sampled of a field that the first records leave empty.
_NEAR = (10_000, 2 * BATCH_BYTES)  # The records and bytes searched for a rival to the text.
_FAR = (1_000_000, 256 << 20)  # Those searched where the text itself is still missing.


class ColumnSample(NamedTuple):
    columns: list[Column]
    has_late_values: bool = False  # If so, the sample says nothing of the columns' shares.

    def filled_places(self) -> Iterator[Path]:
        for key, _, values in self.columns:
            yield from (place for cell in values for place, value in leaves(cell, (key,)) if has_value(value))


def sample_records(
    records: Iterator[dict[Any, Any]], options: ReadOptions, meter: Meter, names: Iterable[str] = ()
) -> ColumnSample:
    """Sample records, whose keys are names or else indexes into `names`. `meter` follows their reading."""
    titles = dict(enumerate(names))
    values: dict[Any, list[Any]] = {}

    def add(cells: Iterable[tuple[Any, Any]]) -> None:
        for key, value in cells:
            values.setdefault(key, []).append(value)

    def columns() -> list[Column]:
        return [(key, titles.get(key, str(key)), cells) for key, cells in values.items()]

    head = []
    for record in records:
        head.append(record)
        add(record.items())
        if len(head) == SAMPLE_ROWS or meter.expanded > 2 * BATCH_BYTES:
            break
    else:
        return ColumnSample(columns())
    places = {(path, has_value(value)) for path, value in leaves(head)}
    seen = Counter({path: LATE_VALUES for path, is_filled in places if is_filled})
    has_gaps = any(path not in seen for path, _ in places)
    count, size = _reach(columns(), options, has_gaps)
    late = 0
    for record in islice(records, count if has_gaps or not titles else 0):
        new = list({p: 0 for p, value in leaves(record) if seen[p] < LATE_VALUES and has_value(value)})
        seen.update(new)
        add((key, record[key]) for key in dict.fromkeys(path[0] for path in new))
        late += bool(new)
        if late >= SAMPLE_ROWS or meter.expanded > size:
            break
        is_sampled = new and all(seen[path] == LATE_VALUES for path in new)
        if is_sampled and _reach(columns(), options, has_gaps) != (count, size):
            break  # What was missing is found.
    return ColumnSample(columns(), late > 0)


def has_value(cell: Any) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell not in (None, [], {})


def first_key(name: str) -> str:
    """Return the column that a path such as turns[].text starts in."""
    return re.split(r"\.|\[\]", fold_name(name).removeprefix("[]."))[0]


def _reach(columns: list[Column], options: ReadOptions, has_gaps: bool) -> tuple[int, int]:
    """Return how many more records and bytes to search. Reading watches the rest: see `records`."""
    fields = survey(columns)
    filled = {fold_name(field.name) for field in fields if any(field.values)}
    filled |= {str(field.position) for field in fields if any(field.values)}
    if options.columns:
        is_found = all(fold_name(name).removeprefix("[].") in filled for name in options.columns)
        return (0, 0) if is_found else _FAR
    if options.records or not filled.isdisjoint(("text", *CHAT_NAMES)):
        return 0, 0
    has_text = any(field.is_mostly_phrases or (field.has_letters and not has_gaps) for field in fields)
    return _NEAR if has_text else _FAR
