"""Parquet and Arrow, of which only the chosen columns are read."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import pyarrow as pa

from ..errors import TokenloupeError
from . import arrow_tables
from .batches import Packed
from .limits import BATCH_BYTES, check_expansion
from .model import Part, ReadOptions, RowGroup
from .notes import Notes
from .streams import Meter, seekable

# A file's sizes don't show how far a dictionary expands, so few rows are taken at a time.
_MAX_STEP_ROWS = 256


def plan(part: Part, options: ReadOptions, notes: Notes) -> tuple[Part, list[str]]:
    with _opened(part) as file:
        if part.format == "arrow":
            schema, batches = file.schema, _arrow_batches(file, file.schema.names, Meter())
        else:
            schema, part = file.schema_arrow, replace(part, row_groups=_row_groups(part, file))
            batches = _parquet_batches(file, part.row_groups, arrow_tables.sampled_columns(schema))
        selection, offered = arrow_tables.plan(part.name, schema, batches, options, notes)
    return replace(part, selection=selection), offered


def split(part: Part, part_bytes: int) -> list[Part]:
    """Runs of row groups of about that size."""
    parts, first, size = [], 0, 0
    for end, group in enumerate(part.row_groups, 1):
        size += group.size
        if size >= part_bytes or end == len(part.row_groups):
            parts.append(replace(part, size=size, row_groups=part.row_groups[first:end]))
            first, size = end, 0
    return parts


def arrays(part: Part, meter: Meter) -> Iterator[Packed]:
    names = arrow_tables.needed_columns(part.selection)
    with _opened(part) as file:
        if part.format == "arrow":
            first_row, batches = 1, _arrow_batches(file, names, meter)
        else:
            first_row = part.row_groups[0].first_row if part.row_groups else 1
            batches = _metered(_parquet_batches(file, part.row_groups, names), part, meter)
        yield from arrow_tables.arrays(part.name, part.selection, _bounded(batches, part, meter), first_row)


class _ArrowFile:
    """Either of Arrow's two layouts: the file that Feather is, or the stream that `save_to_disk` writes."""

    def __init__(self, file: Any) -> None:
        self.source = file
        has_index = file.read(6) == b"ARROW1"
        file.seek(0)
        reader = pa.ipc.open_file(file) if has_index else pa.ipc.open_stream(file)
        self.schema = reader.schema
        self.batches = map(reader.get_batch, range(reader.num_record_batches)) if has_index else reader


@contextmanager
def _opened(part: Part) -> Iterator[Any]:
    with seekable(part) as file:
        try:
            if part.format == "arrow":
                yield _ArrowFile(file)
            else:
                import pyarrow.parquet as pq

                yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, OSError, UnicodeDecodeError, MemoryError) as error:
            kind = "an Arrow" if part.format == "arrow" else "a Parquet"
            raise TokenloupeError(
                f"{part.name} is not {kind} file that can be read ({str(error).strip()}). Get a new copy."
            ) from error


def _row_groups(part: Part, file: Any) -> tuple[RowGroup, ...]:
    """They share out the footer too, so that their sizes add up to the file's."""
    facts = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    chunks = [[group.column(index) for index in range(group.num_columns)] for group in facts]
    expanded = [max(1, sum(chunk.total_uncompressed_size for chunk in row)) for row in chunks]
    check_expansion(part.name, part.size, sum(expanded))
    weights = list(accumulate(max(1, sum(chunk.total_compressed_size for chunk in row)) for row in chunks))
    groups, row, taken = [], 1, 0
    for index, group in enumerate(facts):
        size = part.size * weights[index] // weights[-1] - taken
        groups.append(RowGroup(index, row, group.num_rows, size, expanded[index]))
        row, taken = row + group.num_rows, taken + size
    return tuple(groups)


def _parquet_batches(file: Any, groups: Sequence[RowGroup], names: list[str]) -> Iterator[pa.RecordBatch]:
    for group in groups:
        batches = partial(file.iter_batches, row_groups=[group.number], columns=names, use_threads=False)
        first_row_bytes = next((batch.nbytes for batch in batches(1)), 0)
        mean_row_bytes = file.metadata.row_group(group.number).total_byte_size // max(1, group.rows)
        yield from batches(
            min(_MAX_STEP_ROWS, max(1, BATCH_BYTES // max(1, first_row_bytes, mean_row_bytes)))
        )


def _arrow_batches(file: _ArrowFile, names: list[str], meter: Meter) -> Iterator[pa.RecordBatch]:
    for batch in file.batches:
        meter.on_disk = file.source.tell()
        chosen = batch.select([index for index, name in enumerate(batch.schema.names) if name in names])
        chosen.validate(full=True)  # Arrow trusts a file's offsets.
        yield from arrow_tables.slices(chosen)


def _metered(batches: Iterable[pa.RecordBatch], part: Part, meter: Meter) -> Iterator[pa.RecordBatch]:
    done, total = 0, sum(group.rows for group in part.row_groups)
    for batch in batches:
        done += batch.num_rows
        meter.on_disk = part.size * done // max(1, total)
        yield batch


def _bounded(batches: Iterable[pa.RecordBatch], part: Part, meter: Meter) -> Iterator[pa.RecordBatch]:
    for batch in map(arrow_tables.decoded, batches):
        meter.expanded += batch.nbytes
        check_expansion(part.name, part.size, meter.expanded)
        yield batch
