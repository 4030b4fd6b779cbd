"""Reading one part, whatever its format."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from . import columnar, delimited, excel, json_records, text, tmx
from .batches import Packed, gather, is_filled, only, pack, pack_files, to_array
from .model import Batch, Part, UnreadText
from .records import Numbered
from .streams import Meter, locate_errors

_DOCUMENTS = {
    "text": text.documents,
    "jsonl": json_records.documents,
    "json": json_records.documents,
    "notebook": json_records.notebook_cells,
    "csv": delimited.documents,
    "tsv": delimited.documents,
    "tmx": tmx.documents,
}
_ARRAYS = {"parquet": columnar.arrays, "arrow": columnar.arrays, "excel": excel.arrays}


def read(part: Part) -> Iterator[Batch]:
    """Yield a part's documents in order. A batch can be empty, and the `consumed` add up to `part.size`."""
    meter, consumed = Meter(), 0
    with locate_errors(part):
        arrays = _arrays(part, meter)
        for packed in arrays if part.kept is None else _keep(arrays, part.kept):
            reached = max(consumed, min(meter.on_disk, part.size))
            batch = as_batch(packed, reached - consumed, meter, part.blanks)
            yield replace(batch, lines=batch.lines + part.lines_before)
            consumed = reached
    if consumed < part.size or meter.left_out != UnreadText():
        yield Batch(to_array([]), part.size - consumed, left_out=meter.left_out)


def as_batch(packed: Packed, consumed: int, meter: Meter, keep_blanks: bool) -> Batch:
    """Make a batch of these documents, which takes over what the meter has seen left out."""
    rest = packed if keep_blanks else only(packed, is_filled(packed.documents))
    left_out, meter.left_out = meter.left_out, UnreadText()
    skipped = len(packed.documents) - len(rest.documents)
    return Batch(rest.documents, consumed, skipped, rest.repaired, left_out, rest.files, rest.lines)


def _arrays(part: Part, meter: Meter) -> Iterator[Packed]:
    if part.format == "files":
        return gather(_member_arrays(part, meter))
    if part.format in _ARRAYS:
        return _ARRAYS[part.format](part, meter)
    if part.unit == "line":
        return text.line_arrays(part, meter)
    return pack(part.name, _DOCUMENTS[part.format](part, meter))


def _member_arrays(part: Part, meter: Meter) -> Iterator[Packed]:
    for is_short, members in groupby(part.members, _has_few_documents):
        if is_short:
            yield from pack_files((member.name, _member_documents(member, meter)) for member in members)
            continue
        for member in members:
            own, done = Meter(), meter.on_disk
            with locate_errors(member):
                for packed in _arrays(member, own):
                    meter.on_disk = done + min(own.on_disk, member.size)
                    yield packed._replace(lines=packed.lines + member.lines_before)
            meter.on_disk = done + member.size
            meter.left_out += own.left_out


def _has_few_documents(part: Part) -> bool:
    """Whether an array of its own would cost more than handling its documents one by one."""
    return part.format in _DOCUMENTS and part.is_small_file and (part.unit != "line" or part.size < 8192)


def _member_documents(member: Part, meter: Meter) -> list[Numbered]:
    own = Meter(left_out=meter.left_out)
    with locate_errors(member):
        documents = list(_DOCUMENTS[member.format](member, own))
    meter.on_disk, meter.left_out = meter.on_disk + member.size, own.left_out
    return documents


def _keep(arrays: Iterator[Packed], bits: bytes) -> Iterator[Packed]:
    """Keep the documents whose bit is set, and none past the last bit."""
    start = 0
    for packed in arrays:
        stop = start + len(packed.documents)
        own = np.frombuffer(bits[start // 8 : stop // 8 + 1] + b"\0", np.uint8)
        yield only(packed, np.unpackbits(own, count=start % 8 + stop - start)[start % 8 :].view(bool))
        start = stop
