"""The stated limits on input, and the words that refuse it."""

from ..errors import TokenloupeError
from ..text.messages import advise, prefix, say, sentences

MAX_DOCUMENT_BYTES = 64 << 20
MAX_DOCUMENT_MIB = MAX_DOCUMENT_BYTES >> 20
BATCH_BYTES = 4 << 20
SMALL_FILE_BYTES = 64 << 10  # Up to here, the work for each file outweighs that for its bytes.
SAMPLE_ROWS = 200  # The records by which columns are told apart.

# Real text compresses 3 to 20 times. The allowance lets small, repetitive files through.
MAX_EXPANSION = 200
EXPANSION_ALLOWANCE = 128 << 20

# A workbook is loaded whole, and each sheet as a full grid.
MAX_WORKBOOK_BYTES = 512 << 20
MAX_SHEET_CELLS = 20_000_000

TOO_DEEP = say("the JSON is nested too deeply. Flatten it.")
LINE_TOO_LONG = say(
    "the line is over the limit of {limit} MiB for one document. Break it into shorter lines.",
    limit=MAX_DOCUMENT_MIB,
)
CELL_TOO_LONG = say(
    "the cell is over the limit of {limit} MiB for one document. Cut it into smaller documents.",
    limit=MAX_DOCUMENT_MIB,
)
_TOO_LONG = say("the text is over the limit of {limit} MiB for one document.", limit=MAX_DOCUMENT_MIB)
RECORD_TOO_LONG = sentences(_TOO_LONG, say("Cut it into smaller documents."))
JSON_TOO_LONG = sentences(_TOO_LONG, say("Save its records as JSONL or as one array."))
UNIT_TOO_LONG = advise(_TOO_LONG, say("Use --unit line to measure its lines."), "unit")
EXPANDS_TOO_FAR = say(
    "the file expands past the limit for compressed input ({times} times its size, plus {allowance} MiB). "
    "If you trust it, save it uncompressed.",
    times=MAX_EXPANSION,
    allowance=EXPANSION_ALLOWANCE >> 20,
)


def expands_too_far(packed: int, expanded: int) -> bool:
    return expanded > EXPANSION_ALLOWANCE + MAX_EXPANSION * packed


def resembles_bomb(packed: int, expanded: int) -> bool:
    """Whether a stretch expands so much that its file should be checked to the end before any counting."""
    return expanded >= BATCH_BYTES and 2 * expanded > MAX_EXPANSION * packed


def check_expansion(name: str, packed: int, expanded: int) -> None:
    """Refuse a file by the sizes that its index states."""
    if expands_too_far(packed, expanded):
        raise TokenloupeError(prefix(name, EXPANDS_TOO_FAR))
