"""From records to documents, by the fields that were chosen."""

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import Any

from ..errors import TokenloupeError
from ..text.messages import advise, listed, say
from .cells import cell_text, fold_name, is_conversation, parse_cell
from .fields import Field, is_phrase, leaves, survey
from .limits import TOO_DEEP
from .model import BadRecord, Path, PathStep, Selection, UnreadText
from .streams import Meter

BARE_COLUMN = "value"  # The one column of records that are not objects.
Numbered = tuple[int, Any]  # A line or row, and the record or document there. A blank record is None.


def as_record(value: Any) -> dict[Any, Any] | None:
    return value if value is None or isinstance(value, dict) else {BARE_COLUMN: value}


def documents(selection: Selection, records: Iterable[Numbered], meter: Meter) -> Iterator[Numbered]:
    """Yield a document for each record, or for each item of the lists that all chosen paths step into."""
    paths = selection.paths
    shared, tails = _split_paths(paths)
    key: Any = paths[0][0] if len(paths) == len(paths[0] if paths else ()) == 1 else None
    is_plain = key is not None and not selection.records
    late = _LateText(selection)
    is_watched = selection.surveyed is not None and not 0 < len(selection.header) <= len(late.flat)
    for line, record in records:
        is_object = type(record) is dict
        if is_watched and record and not late.flat.issuperset(record if is_object else range(len(record))):
            late.inspect(line, record, meter)
        if is_plain and record:
            value = record.get(key) if is_object else record[key] if key < len(record) else ""
            if type(value) is str:
                yield line, value
                continue
        try:
            for text in (
                _as_json(selection, record) if selection.records else _texts(selection, record, shared, tails)
            ):
                yield line, text
        except TokenloupeError as error:
            advice = say("Fix it, or choose another with --column.")
            raise BadRecord(line, advise(error.message, advice, "column")) from None
        except RecursionError:
            raise BadRecord(line, TOO_DEEP) from None


@lru_cache(64)
def _split_paths(paths: tuple[Path, ...]) -> tuple[Path, list[Path]]:
    """Return the start that all paths have, up to its last step into a list, and the rest of each."""
    starts = (path[: at + 1] for path in paths[:1] for at, step in enumerate(path) if step is PathStep.EACH)
    common = (start for start in starts if all(path[: len(start)] == start for path in paths))
    shared = max(common, key=len, default=())
    return shared, [path[len(shared) :] for path in paths]


def _texts(selection: Selection, record: Any, shared: Path, tails: list[Path]) -> list[str]:
    found = [[_at(item, tail) for tail in tails] for item in _at(record, shared)]
    if not found or not (shared or any(found[0])):
        raise _absent(selection)
    return ["\n".join(filter(None, map(_text, selection.names, fields))) for fields in found]


def _text(name: str, values: list[Any]) -> str:
    return "\n".join(filter(None, (cell_text(value, name) for value in values)))


def _absent(selection: Selection) -> TokenloupeError:
    columns = listed(map(repr, selection.names), either=True)
    return TokenloupeError(say("the record has no {columns}.", columns=columns))


def _at(value: Any, path: Path) -> list[Any]:
    """Return the values at a path: none where a key is absent, and a null where a list is empty."""
    if not path or value is None:
        return [value]
    step, rest = path[0], path[1:]
    if step is PathStep.EACH:
        items = value if isinstance(value, list) else [value]
        return [found for item in items for found in _at(item, rest)] or [None]
    if step is PathStep.PARSE:
        inside = parse_cell(value)
        if isinstance(inside, str) and inside.lstrip().startswith(("[{", '{"')):
            raise TokenloupeError(say("the JSON in the cell is damaged or cut short."))
        return _at(inside, rest) or [None]
    if isinstance(value, list) and isinstance(step, int):
        return _at(value[step] if step < len(value) else None, rest)
    if not isinstance(value, dict):
        return []
    keys = [step] if step in value else [key for key in value if fold_name(str(key)) == fold_name(str(step))]
    return _at(value[keys[0]], rest) if keys else []


def _as_json(selection: Selection, record: Any) -> list[str]:
    if selection.paths:
        found = [_at(record, path) for path in selection.paths]
        if not any(found):
            raise _absent(selection)
        values = list(map(parse_cell, found[0])) if len(found) == 1 else [_as_object(selection, found)]
    elif selection.header and record:
        cells = record.items() if isinstance(record, dict) else zip(selection.header, record, strict=False)
        values = [_row_as_object(cells)]
    else:
        values = [record[BARE_COLUMN] if record and list(record) == [BARE_COLUMN] else record]
    return [_ENCODER.encode(value) if value else "" for value in values]


def _as_object(selection: Selection, found: list[list[Any]]) -> dict[str, Any]:
    """Put the values of several fields in one object, each under the last key of its path."""
    keys = [name.rpartition(".")[2].removesuffix("[]") for name in selection.names]
    names = keys if len(set(keys)) == len(keys) else selection.names
    cells = [
        (name, values if PathStep.EACH in path else values[0])
        for name, path, values in zip(names, selection.paths, found, strict=True)
        if any(value is not None for value in values)
    ]
    return _row_as_object(cells) if selection.header else dict(cells)


def _row_as_object(cells: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Parse the lists and objects in a table's row. A prompt or an answer that is JSON stays text.

    A heading in capitals is folded, while a name such as systemInstruction stays as it is.
    """
    filled = ((name.strip(), cell) for name, cell in cells if cell not in (None, ""))
    row = {name if name[:1].islower() else fold_name(name): cell for name, cell in filled}
    if all(isinstance(cell, str) and cell.isspace() for cell in row.values()):
        return {}
    texts = {"prompt", "completion", *(("instruction", "input", "output") if "instruction" in row else ())}
    values = {name: parse_cell(cell) for name, cell in row.items()}
    return values | {name: row[name] for name in texts & set(row) if not is_conversation(values[name])}


def _plain(value: Any) -> float | str:
    return float(value) if isinstance(value, Decimal) else str(value)


_ENCODER = json.JSONEncoder(ensure_ascii=False, default=_plain)


class _LateText:
    """Looks for free text in the fields that the sample found absent or empty."""

    def __init__(self, selection: Selection) -> None:
        self._selection, self._seen = selection, set(selection.surveyed or ())
        self.flat = {place[0] for place in self._seen if len(place) == 1}  # These columns need no look.

    def inspect(self, line: int, record: Any, meter: Meter) -> None:
        header, is_object = self._selection.header, isinstance(record, dict)
        for key, value in record.items() if is_object else enumerate(record[: len(header)]):
            if key in self.flat:
                continue
            for place, leaf in leaves(value, (key,)):
                if place not in self._seen and _holds_phrase(leaf):
                    self._seen.add(place)
                    fields = survey([(key, str(key) if is_object else header[key], [value])])
                    self._report(line, [f for f in fields if _leads_to(f.path, place)], meter)

    def _report(self, line: int, fields: list[Field], meter: Meter) -> None:
        column = self._selection.names[0]
        names = [
            f.name
            for f in fields
            if not f.repeats and f.has_phrases and fold_name(f.name) != fold_name(column)
        ]
        if names and self._selection.is_guess:  # In the sample, it would have been a candidate too.
            fact = say(
                "{late!r} holds free text here, so {column!r} may not be the text.",
                late=names[0],
                column=column,
            )
            raise BadRecord(line, advise(fact, say("Choose with --column."), "column"))
        meter.left_out += UnreadText(tuple(names))


def _holds_phrase(value: Any) -> bool:
    return is_phrase(value) if type(value) is str else type(value) is list and any(map(_holds_phrase, value))


def _leads_to(path: Path, place: Path) -> bool:
    keys = tuple(step for step in path if not isinstance(step, PathStep))
    return keys[: len(place)] == place[: len(keys)]
