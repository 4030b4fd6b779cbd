"""Parquet, of which only the text column is read."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from ..errors import TokenloupeError
from .batches import Packed, from_offsets, gathered, pack
from .columns import SAMPLE_ROWS, cell_text, choose_column, folded
from .limits import BATCH_BYTES, MAX_DOCUMENT_BYTES, check_expansion, too_long
from .model import Part
from .notes import Notes
from .streams import Meter, seekable

# A file's sizes don't show how far a dictionary expands, so few rows are taken at a time.
_MAX_STEP_ROWS = 256


def plan(part: Part, wanted: str | None, notes: Notes, part_bytes: int) -> tuple[list[Part], list[str]]:
    with _opened(part) as file:
        names = file.schema_arrow.names
        groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        chunks = [[group.column(index) for index in range(group.num_columns)] for group in groups]
        check_expansion(part.name, part.size, sum(c.total_uncompressed_size for row in chunks for c in row))
        weights = [max(1, sum(chunk.total_compressed_size for chunk in row)) for row in chunks]
        named = [name for name in names if folded(name) == folded(wanted or "text")]
        values = [_sample(file, name) if name in (named or names) else [] for name in names]
    part = replace(part, column=names[choose_column(part.name, names, values, wanted, notes)])
    if part.compression or not groups:
        return [replace(part, row_groups=tuple(range(len(groups))))], names
    # The parts share out the footer too, so that their sizes add up to the file's.
    parts, first, taken, weight, total = [], 0, 0, 0, sum(weights)
    for end, each in enumerate(weights, 1):
        weight += each
        size = part.size * weight // total - taken
        if size >= part_bytes or end == len(weights):
            parts.append(replace(part, size=size, row_groups=tuple(range(first, end))))
            first, taken = end, taken + size
    return parts, names


def arrays(part: Part, meter: Meter) -> Iterator[Packed]:
    with _opened(part) as file:
        counts = [file.metadata.row_group(index).num_rows for index in range(file.num_row_groups)]
        total = sum(counts[index] for index in part.row_groups)
        before = sum(counts[: min(part.row_groups, default=0)])
        done = 0
        steps = ((cells, 0) for group in part.row_groups for cells in _steps(file, group, part.column))
        for cells, _ in gathered(steps):
            first_row = before + done + 1
            done += len(cells)
            meter.on_disk = part.size * done // total
            meter.expanded += cells.nbytes
            check_expansion(part.name, part.size, meter.expanded)
            if pa.types.is_large_string(cells.type):
                yield _checked(part, first_row, cells), 0
            else:
                yield from pack(part.name, _texts(part, first_row, cells))


@contextmanager
def _opened(part: Part) -> Iterator[Any]:
    import pyarrow.parquet as pq

    with seekable(part) as file:
        try:
            yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise TokenloupeError(
                f"{part.name} is not a Parquet file that can be read ({str(error).strip()}). Get a new copy."
            ) from error


def _steps(file: Any, group: int, column: str | None) -> Iterator[pa.Array]:
    facts = file.metadata.row_group(group)
    batches = partial(file.iter_batches, row_groups=[group], columns=[column], use_threads=False)
    first_row_bytes = next((batch.nbytes for batch in batches(1)), 0)
    row_bytes = max(1, first_row_bytes, facts.total_byte_size // max(1, facts.num_rows))
    for batch in batches(min(_MAX_STEP_ROWS, max(1, BATCH_BYTES // row_bytes))):
        cells = batch.column(column)
        if pa.types.is_dictionary(cells.type):
            cells = cells.dictionary_decode()
        yield cells.cast(pa.large_string()) if cells.type in (pa.string(), pa.string_view()) else cells


def _sample(file: Any, column: str) -> list[Any]:
    kind = file.schema_arrow.field(column).type
    if pa.types.is_primitive(kind) or file.schema_arrow.names.count(column) > 1:
        return []
    steps = (cells for group in range(file.num_row_groups) for cells in _steps(file, group, column))
    cells = next(steps, None)
    if cells is None:
        return []
    if pa.types.is_large_string(cells.type):  # Invalid text is reported later, with its row.
        cells = cells.view(pa.large_binary())
    return cells[:SAMPLE_ROWS].to_pylist()


def _checked(part: Part, first_row: int, cells: pa.LargeStringArray) -> pa.LargeStringArray:
    """The cells with nulls as empty strings, which is how Parquet's reader lays them out."""
    _, offset_buffer, data = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(cells) + 1)
    lengths = np.diff(offsets)
    if lengths.max() > MAX_DOCUMENT_BYTES:
        raise TokenloupeError(f"{part.name}, row {first_row + lengths.argmax()}: {too_long('the cell')}")
    documents = from_offsets(offsets, data or b"")
    try:
        documents.validate(full=True)
    except pa.ArrowInvalid:
        list(_texts(part, first_row, documents.view(pa.large_binary())))  # Raises at the row that fails.
        raise
    return documents


def _texts(part: Part, first_row: int, cells: pa.Array) -> Iterator[str]:
    for row, value in enumerate(cells.to_pylist(), first_row):
        try:
            yield cell_text(value)
        except ValueError as error:
            raise TokenloupeError(
                f"{part.name}, row {row}: {part.column!r} {error}. Fix it, or choose another with --column."
            ) from None
