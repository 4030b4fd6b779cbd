"""Documents from Arrow batches, whether these come from a file or from memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from . import records
from .batches import Packed, from_offsets, gather, pack, repeat_name, to_array
from .cells import fold_name
from .column_sample import LATE_VALUES, ColumnSample, first_key
from .columns import choose
from .limits import BATCH_BYTES, CELL_TOO_LONG, MAX_DOCUMENT_BYTES, SAMPLE_ROWS
from .model import BadRecord, ReadOptions, Selection
from .notes import Notes
from .streams import Meter

_STRINGS = (pa.string(), pa.large_string(), pa.string_view())

ReadColumns = Callable[[list[str]], Iterable[pa.RecordBatch]]  # Gives these columns from the first row on.


def needed_columns(selection: Selection) -> list[str]:
    return list(dict.fromkeys(str(path[0]) for path in selection.paths)) or list(selection.header)


def plan(
    name: str, schema: pa.Schema, read: ReadColumns, options: ReadOptions, notes: Notes
) -> tuple[Selection, list[str]]:
    names = [f.name for f in schema if not pa.types.is_primitive(f.type) and schema.names.count(f.name) == 1]
    samples: dict[str, list[Any]] = {column: [] for column in names}
    empty, rows, size = set[tuple[str, int]](), 0, 0
    for batch in read(names) if names else ():
        head = decode_dictionaries(batch.slice(0, SAMPLE_ROWS - rows))
        for column, values in samples.items():
            values += _python(head.column(column))
            empty |= set() if rows else {(column, at) for at, _ in enumerate(_texts(head.column(column)))}
            empty -= _filled_strings(head, column)
        rows, size = rows + head.num_rows, size + head.nbytes
        if rows >= SAMPLE_ROWS or size > BATCH_BYTES:
            break
    else:
        empty.clear()
    if options.columns or options.records:
        asked = {*map(first_key, options.columns), *map(fold_name, options.columns)}
        empty = {(c, at) for c, at in empty if asked & {fold_name(c), str(schema.names.index(c) + 1)}}
    late = list(_late_values(read, empty)) if empty else []
    for column, values in late:
        samples[column] += values
    sample = ColumnSample([(column, column, samples.get(column, [])) for column in schema.names], bool(late))
    selection, offered = choose(name, sample, options, notes)
    return replace(selection, header=tuple(schema.names), surveyed=None), offered


def arrays(
    name: str, selection: Selection, batches: Iterable[pa.RecordBatch], first_row: int = 1
) -> Iterator[Packed]:
    return gather(_arrays(name, selection, batches, first_row))


def slices(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    step = max(1, batch.num_rows * BATCH_BYTES // max(1, batch.nbytes))
    return (batch.slice(start, step) for start in range(0, batch.num_rows, step))


def decode_dictionaries(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Write out the values of the batch's dictionaries."""
    if not any(map(pa.types.is_dictionary, batch.schema.types)):
        return batch
    columns = [c.dictionary_decode() if pa.types.is_dictionary(c.type) else c for c in batch.columns]
    return pa.RecordBatch.from_arrays(columns, batch.schema.names)


def _late_values(read: ReadColumns, empty: set[tuple[str, int]]) -> Iterator[tuple[str, list[Any]]]:
    """Yield the first rows of each column that fill one of its `empty` strings. Nulls are quick to pass."""
    names = sorted({column for column, _ in empty})
    for batch in map(decode_dictionaries, read(names)):
        for column in (column for column in names if empty & _filled_strings(batch, column)):
            for start in range(0, batch.num_rows, LATE_VALUES):
                if found := empty & _filled_strings(batch.slice(start, LATE_VALUES), column):
                    empty -= found
                    yield column, _python(batch.column(column).slice(start, 2 * LATE_VALUES))
        if not empty:
            return


def _filled_strings(batch: pa.RecordBatch, column: str) -> set[tuple[str, int]]:
    """Number the strings of a column, nested ones included, and return those that hold any text."""
    return {
        (column, at)
        for at, texts in enumerate(_texts(batch.column(column)))
        if texts.null_count < len(texts) and any(text and text.strip() for text in _python(texts))
    }


def _texts(cells: pa.Array) -> Iterator[pa.Array]:
    if isinstance(cells, pa.StructArray):
        for field in cells.flatten():
            yield from _texts(field)
    elif isinstance(cells, pa.ListArray | pa.LargeListArray):
        start, stop = (cells.offsets[at].as_py() for at in (0, -1)) if len(cells) else (0, 0)
        yield from _texts(cells.values[start:stop])
    elif cells.type in (*_STRINGS, pa.binary(), pa.large_binary()):
        yield cells


def _arrays(name: str, selection: Selection, batches: Iterable[pa.RecordBatch], row: int) -> Iterator[Packed]:
    names = needed_columns(selection)
    is_plain = not selection.records and [len(path) for path in selection.paths] == [1]
    for batch in batches:
        rows, row = np.arange(row, row + batch.num_rows), row + batch.num_rows
        if is_plain and (documents := _strings(batch.column(names[0]), rows)) is not None:
            yield Packed(documents, rows, repeat_name(name, len(rows)))
            continue
        cells = zip(*(_python(column) for column in batch.columns), strict=True)
        found = (dict(zip(batch.schema.names, values, strict=True)) for values in cells)
        numbered = zip(rows.tolist(), map(without_nulls, found) if selection.records else found, strict=True)
        yield from pack(name, records.documents(selection, numbered, Meter()))


def _strings(cells: pa.Array, rows: np.ndarray) -> pa.LargeStringArray | None:
    """Take a column of valid strings as it is, which is the fast path. Nulls become empty."""
    if cells.type not in _STRINGS or not len(cells):
        return None
    cells = cells.cast(pa.large_string())
    if cells.null_count:
        cells = cells.fill_null(to_array([""])[0])
    _, offset_buffer, data = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64)[cells.offset :][: len(cells) + 1]
    lengths = np.diff(offsets)
    if lengths.max() > MAX_DOCUMENT_BYTES:
        raise BadRecord(int(rows[lengths.argmax()]), CELL_TOO_LONG)
    documents = from_offsets(offsets, data or b"")
    try:
        documents.validate(full=True)
    except pa.ArrowInvalid:
        return None
    return documents


def _python(cells: pa.Array) -> list[Any]:
    try:
        return cells.to_pylist(maps_as_pydicts="lossy")
    except (OverflowError, ValueError, KeyError):
        # Python has no such date, or the text is damaged, which is then reported with its row.
        return cells.view(_raw_type(cells.type)).to_pylist(maps_as_pydicts="lossy")


def _raw_type(kind: pa.DataType) -> pa.DataType:
    """Return the same layout, with numbers for times and bytes for strings."""
    if pa.types.is_temporal(kind):
        return pa.int32() if kind.bit_width == 32 else pa.int64()
    if kind in _STRINGS:
        return (pa.binary(), pa.large_binary(), pa.binary_view())[_STRINGS.index(kind)]
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_raw_type(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(kind.key_type, _raw_type(kind.item_type))
    if pa.types.is_large_list(kind):
        return pa.large_list(_raw_type(kind.value_type))
    if pa.types.is_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.list_(_raw_type(kind.value_type), getattr(kind, "list_size", -1))
    return kind


def without_nulls(value: Any) -> Any:
    """Drop the nulls by which Arrow gives every object all keys. A message's null content stays."""
    if isinstance(value, dict):
        return {key: without_nulls(v) for key, v in value.items() if v is not None or key == "content"}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value
