"""Text that a program holds: a table of pandas, Arrow or datasets, or any iterable of texts or records."""

import mmap
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from itertools import chain, islice, tee
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import TokenloupeError
from ..text.messages import say
from . import arrow_tables, records
from .batches import Packed, pack, to_array
from .column_sample import LATE_VALUES, ColumnSample, has_value, sample_records
from .columns import choose
from .fields import Column
from .limits import SAMPLE_ROWS
from .model import BadRecord, Batch, ReadOptions, Selection
from .notes import Notes, as_plain_text, as_records, printable
from .reading import as_batch
from .streams import Meter, at_row

_HELD_BATCHES = 16
_SEARCHED_ITEMS = 100_000  # For the text's column. An iterator's items are held meanwhile.


def is_table(given: Any) -> bool:
    """Whether it has named columns. A Series has none."""
    if _is_from(given, "datasets", "Dataset", "IterableDataset", "DatasetDict", "IterableDatasetDict"):
        return True
    return hasattr(given, "__arrow_c_stream__") and (hasattr(given, "columns") or hasattr(given, "schema"))


def read_memory(name: str, given: Any, options: ReadOptions, notes: Notes) -> list[Batch]:
    """Read the documents once. As in a file, blank ones are skipped and counted."""
    name, meter = printable(name), Meter()
    try:
        found = (
            as_batch(packed, 0, meter, options.blanks)
            for packed in _arrays(name, given, options, notes, meter)
        )
        return [*islice(found, _HELD_BATCHES), *_spool(found)]
    except BadRecord as bad:
        raise at_row(name, bad.line, bad.message) from None


def _spool(batches: Iterator[Batch]) -> list[Batch]:
    """Move the text of the batches to a temporary file, since a generator can give more than memory holds."""
    if (first := next(batches, None)) is None:
        return []
    schema, rest = pa.schema([("text", pa.large_string())]), []
    with tempfile.TemporaryFile() as file:
        with pa.ipc.new_stream(file, schema) as writer:
            for batch in chain([first], batches):
                writer.write_batch(pa.RecordBatch.from_arrays([batch.documents], schema=schema))
                rest.append(replace(batch, documents=to_array([])))
        file.flush()
        mapped = pa.ipc.open_stream(pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)))
    return [replace(batch, documents=text.column(0)) for batch, text in zip(rest, mapped, strict=True)]


def _is_from(given: Any, module: str, *classes: str) -> bool:
    """Do `isinstance` without importing the library."""
    return any(isinstance(given, getattr(sys.modules.get(module), name, ())) for name in classes)


def _arrays(name: str, given: Any, options: ReadOptions, notes: Notes, meter: Meter) -> Iterator[Packed]:
    if isinstance(given, Mapping):
        raise TokenloupeError(
            say("{name} is a mapping. Give one of its values, such as data['train'].", name=name)
        )
    if isinstance(given, str | bytes) or not (isinstance(given, Iterable) or is_table(given)):
        raise TokenloupeError(
            say(
                "{name} is one {type}, not several texts. Put it in a list.",
                name=name,
                type=type(given).__name__,
            )
        )
    if options.unit in ("line", "paragraph"):
        notes.add(name, as_records)
    if _is_from(given, "pandas", "DataFrame"):
        return _frame_arrays(name, given, options, notes, meter)
    if _is_from(given, "datasets", "Dataset"):  # Its rows as selected or shuffled, with no image decoded.
        tables = given.with_format("arrow").iter(1000)
        batches = (batch for table in tables for batch in table.to_batches())
        return _table_arrays(name, given.data.schema, batches, options, notes)
    if is_table(given) and hasattr(given, "__arrow_c_stream__"):
        reader = pa.RecordBatchReader.from_stream(given)
        return _table_arrays(name, reader.schema, reader, options, notes)
    return _item_arrays(name, _values(given, options), options, notes, meter)


def _table_arrays(
    name: str, schema: pa.Schema, batches: Iterable[pa.RecordBatch], options: ReadOptions, notes: Notes
) -> Iterator[Packed]:
    [pieces] = tee((piece for batch in batches for piece in arrow_tables.slices(batch)), 1)

    def read(names: list[str]) -> Iterator[pa.RecordBatch]:  # A copy of a tee starts where it stands.
        return (piece.select(names) for piece in copy(pieces))

    selection, _ = arrow_tables.plan(name, schema, read, options, notes)
    names = arrow_tables.needed_columns(selection)
    return arrow_tables.arrays(
        name, selection, (arrow_tables.decode_dictionaries(b.select(names)) for b in pieces)
    )


def _frame_arrays(
    name: str, frame: Any, options: ReadOptions, notes: Notes, meter: Meter
) -> Iterator[Packed]:
    series = [(str(label), cells) for label, cells in frame.items()]
    columns, has_late_values = list[Column](), False
    for key, cells in series:
        values = list(map(_plain, cells.iloc[:SAMPLE_ROWS]))
        if not any(map(has_value, values)):
            values = list(islice(filter(has_value, map(_plain, cells.dropna())), LATE_VALUES))
            has_late_values |= bool(values)
        columns.append((key, key, values))
    selection, _ = choose(name, ColumnSample(columns, has_late_values), options, notes)
    selection = replace(selection, header=tuple(key for key, _ in series), surveyed=None)
    needed = {
        key: _values(cells, options) for key, cells in series if key in arrow_tables.needed_columns(selection)
    }
    rows = (dict(zip(needed, row, strict=True)) for row in zip(*needed.values(), strict=True))
    return pack(name, records.documents(selection, enumerate(rows, 1), meter))


def _item_arrays(
    name: str, items: Iterator[Any], options: ReadOptions, notes: Notes, meter: Meter
) -> Iterator[Packed]:
    head = list(islice(items, SAMPLE_ROWS))
    items = chain(head, items)
    if options.records or any(isinstance(item, dict | list) for item in head):
        searched, every = tee(map(records.as_record, items))
        sample = sample_records(filter(None, islice(searched, _SEARCHED_ITEMS)), options, Meter())
        selection = choose(name, sample, options, notes)[0] if sample.columns else Selection(records=True)
        found = enumerate(every, 1)
        return pack(name, records.documents(selection, found, meter))
    if options.columns:
        notes.add(name, as_plain_text)
    return pack(name, ((row, _text(row, item)) for row, item in enumerate(items, 1)))


def _text(row: int, item: Any) -> str:
    if item is None or isinstance(item, str):
        return item or ""
    raise BadRecord(row, say("this is {type}, not text. Give every text as a str.", type=type(item).__name__))


def _values(items: Any, options: ReadOptions) -> Iterator[Any]:
    """Give each item's value. Requests that passed through Arrow lose the nulls that it added."""
    is_arrow = is_table(items) or hasattr(getattr(items, "dtype", None), "pyarrow_dtype")
    for item in items:
        has_nulls = options.records and (is_arrow or _holds_array(item))
        yield arrow_tables.without_nulls(_plain(item)) if has_nulls else _plain(item)


def _holds_array(value: Any) -> bool:
    """Tell whether a value holds an array, as pandas gives Arrow's lists."""
    return isinstance(value, np.ndarray) or (
        isinstance(value, dict) and any(map(_holds_array, value.values()))
    )


def _plain(value: Any) -> Any:
    """Return a value in Python's own types, with None for each way of saying that it is missing."""
    if type(value) is str:
        return value
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, pa.Scalar):
        return value.as_py()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    is_missing = value != value if isinstance(value, float) else type(value).__name__ in ("NAType", "NaTType")
    return None if is_missing else value
