"""Users' files as streams of documents.

`open_source` makes every decision once and records it in parts. `read` then turns any one part
into batches, in any process and in any order.
"""

from .batches import to_array
from .limits import MAX_DOCUMENT_BYTES
from .model import Batch, ColumnNeeded, Overlong, Part, Preview, ReadOptions, Source
from .reading import read
from .sources import open_source, preview
from .text import paragraphs

__all__ = [
    "MAX_DOCUMENT_BYTES",
    "Batch",
    "ColumnNeeded",
    "Overlong",
    "Part",
    "Preview",
    "ReadOptions",
    "Source",
    "open_source",
    "paragraphs",
    "preview",
    "read",
    "to_array",
]
