"""Finding the header of a table that people made, under whatever they put above it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from ..text.messages import Message, advise, fact_of, say
from .cells import fold_name
from .column_sample import sample_records
from .columns import choose, column_needed
from .fields import is_phrase
from .model import ColumnNeeded, ReadOptions, TableLayout
from .notes import Notes
from .streams import Meter

Rows = Sequence[Sequence[str]]
_MAX_TITLE_ROWS = 20
_MAX_TITLE_ROWS_OVER_ONE_COLUMN = 3


def filled_cells(row: Sequence[str]) -> list[int]:
    return [index for index, cell in enumerate(row) if cell.strip()]


def named_header(rows: Rows, options: ReadOptions) -> int | None:
    """Find the row that names the text column, unless the rows above it show that it is data."""
    targets = {fold_name(name) for name in options.columns or ["text"] if not name.isdigit()}
    above: list[int] = []
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS] if options.header else []):
        width = len(filled_cells(row))
        if not targets.isdisjoint(map(fold_name, row)):
            under_titles = all(count < width for count in above) or above[-1] == 0
            one_column = max(above, default=0) == 1 and sum(above) <= _MAX_TITLE_ROWS_OVER_ONE_COLUMN
            return index if under_titles or one_column else None
        above.append(width)
    return None


def find_header(rows: Rows, options: ReadOptions) -> int | None:
    """Find the header: the row that names the column, else the first as wide as the table."""
    if (named := named_header(rows, options)) is not None:
        return named
    used = [(index, cells) for index, row in enumerate(rows) if (cells := filled_cells(row))]
    if not used:
        return None
    reaches = Counter((cells[-1], len(cells) > 1) for _, cells in used)
    reach, several = max(reaches, key=lambda shape: (reaches[shape], shape))
    wide = (index for index, cells in used if cells[-1] >= reach and len(cells) > several)
    first = next(wide)
    if not options.header:
        return first
    if (narrow := _header_above(rows, first)) is not None:
        return narrow
    return first + 1 if _names_groups(*rows[first : first + 3]) else first


def holds_names(row: Sequence[str]) -> bool:
    return bool(filled_cells(row)) and not any(map(_is_value, row))


def _header_above(rows: Rows, first: int) -> int | None:
    """Find a header over rows that are wider than it, as they are where unquoted text holds the separator."""
    if holds_names(rows[first]):
        return None
    is_prose = any(cell.startswith(" ") for cell in rows[first][1:])
    for index in reversed(range(first)):
        if not filled_cells(row := rows[index]):
            break
        if (
            holds_names(row)
            and len(filled_cells(row)) == len(row)
            and (len(row) > 1 or (is_prose and not index))
        ):
            return index
    return None


def _names_groups(top: Sequence[str], below: Sequence[str] = (), data: Sequence[str] = ()) -> bool:
    """Whether a row only names groups of columns, each once or over all of them, above the real header."""
    spans = len({cell.strip() for cell in top[1:]} - {""}) < len(top) - 1 or top[:1] == top[1:2]
    is_header = len(set(below)) == len(filled_cells(below)) == len(top) and not any(map(_is_value, below))
    return spans and is_header and sum(map(_is_value, data)) > 1


def _is_value(cell: str) -> bool:
    return is_phrase(cell) or cell.lstrip("-")[:1].isdigit()


def table_width(rows: Rows, header: int, options: ReadOptions) -> int:
    """Return the width of the header, or of most rows where there is none."""
    if options.header:
        return len(rows[header])
    return Counter(len(row) for row in rows if filled_cells(row)).most_common(1)[0][0]


def plan_table(
    name: str,
    rows: Rows,
    later: Iterator[Sequence[str]],
    header: int,
    options: ReadOptions,
    notes: Notes,
    meter: Meter,
) -> tuple[TableLayout, list[str]]:
    """Return where the text is, and the names of all columns. `meter` follows the reading of `later` rows."""
    first = header + 1 if options.header else 0
    width, body = table_width(rows, header, options), rows[first:]
    titles = [cell.strip() for cell in rows[header]] if options.header else [""] * width
    names = tuple(title or f"column {index}" for index, title in enumerate(titles, 1))
    records = (dict(enumerate(row[:width])) for row in chain([[""] * width], body, later))
    sample = sample_records(records, options, meter, names)
    used = [
        column
        for column, title in zip(sample.columns, titles, strict=True)
        if title or filled_cells(column[2])
    ]
    is_doubtful = options.header and named_header(rows, options) is None and _may_be_data(titles, options)
    try:
        selection, offered = choose(name, sample._replace(columns=used), options, notes)
    except ColumnNeeded as error:
        if not is_doubtful:
            raise
        hint = say("If the first row is data, add --no-header.")
        raise column_needed(fact_of(error.message), error.columns, hint) from None
    if options.header and any(map(filled_cells, rows[:header])):
        has_json = any(cell.lstrip()[:1] in ("{", "[") for row in rows[:header] for cell in row)
        note = notes.omit if has_json or not options.records else notes.add  # A log's title is no request.
        note(name, partial(_describe_title, header + 1))
    elif is_doubtful:
        notes.add(name, _describe_header)
    full = [row for row in body if len(row) >= width]
    row_width, opens_with_text = min(map(len, full), default=width), any(is_phrase(row[0]) for row in full)
    return TableLayout(first, replace(selection, header=names), "", row_width, opens_with_text), offered


def _describe_title(row: int, files: str) -> Message:
    return say(
        "Took row {row} of {files} as the header, and left out the title above it.", row=row, files=files
    )


def _describe_header(files: str) -> Message:
    fact = say("Took the first row of {files} as the header, not as a document.", files=files)
    return advise(fact, say("--no-header counts it too."), "header")


def _may_be_data(titles: list[str], options: ReadOptions) -> bool:
    by_position = any(name.isdigit() and name not in titles for name in options.columns)
    return by_position or len(filled_cells(titles)) == 1 or any(map(_is_value, titles))
