"""Parquet and Arrow, of which only the chosen columns are read."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import pyarrow as pa

from . import arrow_tables
from .batches import Packed
from .limits import BATCH_BYTES, EXPANDS_TOO_FAR, check_expansion, expands_too_far, resembles_bomb
from .model import BadRecord, Part, ReadOptions, RowGroup, damage_error
from .notes import Notes
from .streams import Meter, seekable

# A file's sizes don't show how far a dictionary expands, so few rows are taken at a time.
_MAX_STEP_ROWS = 256


def plan(part: Part, options: ReadOptions, notes: Notes) -> tuple[Part, list[str]]:
    with _open(part) as file:
        if part.format == "parquet":
            part = replace(part, row_groups=_row_groups(part, file))
        schema = file.schema_arrow
        selection, offered = arrow_tables.plan(
            part.name, schema, lambda names: _check_batches(part, names, Meter()), options, notes
        )
    return replace(part, selection=selection), offered


def split(part: Part, part_bytes: int) -> list[Part]:
    """Cut the file into runs of row groups of about that size."""
    parts, first, size = [], 0, 0
    for end, group in enumerate(part.row_groups, 1):
        size += group.size
        if size >= part_bytes or end == len(part.row_groups):
            parts.append(replace(part, size=size, row_groups=part.row_groups[first:end]))
            first, size = end, 0
    return parts


def arrays(part: Part, meter: Meter) -> Iterator[Packed]:
    batches = _check_batches(part, arrow_tables.needed_columns(part.selection), meter)
    return arrow_tables.arrays(part.name, part.selection, batches, _first_row(part))


def _first_row(part: Part) -> int:
    return part.row_groups[0].first_row if part.row_groups else 1


def _check_batches(part: Part, names: list[str], meter: Meter) -> Iterator[pa.RecordBatch]:
    """Yield the batches. Once they expand suspiciously, first check the whole part against the limit."""
    is_checked = False
    for batch in _batches(part, names, meter):
        if not is_checked and resembles_bomb(min(meter.on_disk, part.size), meter.expanded):
            ahead, row, is_checked = Meter(), _first_row(part), True
            for each in _batches(part, names, ahead):
                if expands_too_far(part.size, ahead.expanded):
                    raise BadRecord(row, EXPANDS_TOO_FAR)
                row += each.num_rows
        yield batch


def _batches(part: Part, names: list[str], meter: Meter) -> Iterator[pa.RecordBatch]:
    with _open(part) as file:
        if part.format == "arrow":
            batches = _arrow_batches(file, names, meter)
        else:
            batches = _meter(_parquet_batches(file, part.row_groups, names), part, meter)
        for batch in map(arrow_tables.decode_dictionaries, batches):
            meter.expanded += batch.nbytes
            yield batch


class _ArrowFile:
    """Either of Arrow's two layouts: the file that Feather is, or the stream that `save_to_disk` writes."""

    def __init__(self, file: Any) -> None:
        self.source = file
        has_index = file.read(6) == b"ARROW1"
        file.seek(0)
        reader = pa.ipc.open_file(file) if has_index else pa.ipc.open_stream(file)
        self.schema_arrow = reader.schema
        self.batches = map(reader.get_batch, range(reader.num_record_batches)) if has_index else reader


@contextmanager
def _open(part: Part) -> Iterator[Any]:
    with seekable(part) as file:
        try:
            if part.format == "arrow":
                yield _ArrowFile(file)
            else:
                import pyarrow.parquet as pq

                yield pq.ParquetFile(
                    file, buffer_size=1 << 20, pre_buffer=False, page_checksum_verification=True
                )
        except (pa.ArrowException, OSError, UnicodeDecodeError, MemoryError) as error:
            raise damage_error(part.name, part.format.title(), error) from error


def _row_groups(part: Part, file: Any) -> tuple[RowGroup, ...]:
    """Describe the row groups. They share out the file's bytes by their uncompressed sizes.

    Their columns would give compressed sizes, but pyarrow aborts the process on asking for a damaged one.
    """
    facts = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    expanded = [max(1, group.total_byte_size) for group in facts]
    check_expansion(part.name, part.size, sum(expanded))
    weights = list(accumulate(expanded))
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


def _meter(batches: Iterable[pa.RecordBatch], part: Part, meter: Meter) -> Iterator[pa.RecordBatch]:
    done, total = 0, sum(group.rows for group in part.row_groups)
    for batch in batches:
        done += batch.num_rows
        meter.on_disk = part.size * done // max(1, total)
        yield batch
