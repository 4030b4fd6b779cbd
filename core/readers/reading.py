"""Reading one part, whatever its format."""

from collections.abc import Iterator

from . import delimited, excel, json_records, parquet, text
from .batches import Packed, gathered, pack, to_array, without_blanks
from .model import Batch, Overlong, Part
from .streams import Meter, located

_DOCUMENTS = {
    "text": text.documents,
    "jsonl": json_records.documents,
    "json": json_records.documents,
    "csv": delimited.documents,
    "tsv": delimited.documents,
    "excel": excel.documents,
}


def read(part: Part) -> Iterator[Batch]:
    """A part's documents in order. A batch can be empty, and the `consumed` add up to `part.size`."""
    meter, consumed = Meter(), 0
    with located(part):
        for cells, repaired in _arrays(part, meter):
            documents = without_blanks(cells)
            reached = min(meter.on_disk, part.size)
            yield Batch(documents, reached - consumed, len(cells) - len(documents), repaired, meter.overlong)
            consumed, meter.overlong = reached, Overlong()
    if consumed < part.size:
        yield Batch(to_array([]), part.size - consumed)


def _arrays(part: Part, meter: Meter) -> Iterator[Packed]:
    if part.format == "parquet":
        return parquet.arrays(part, meter)
    if part.format == "files":
        return gathered(_member_arrays(part, meter))
    if part.unit == "line":
        return text.line_arrays(part, meter)
    return pack(part.name, _DOCUMENTS[part.format](part, meter))


def _member_arrays(part: Part, meter: Meter) -> Iterator[Packed]:
    for member in part.members:
        meter.on_disk += member.size
        own = Meter()
        with located(member):
            for packed in _arrays(member, own):
                meter.overlong, own.overlong = meter.overlong + own.overlong, Overlong()
                yield packed
