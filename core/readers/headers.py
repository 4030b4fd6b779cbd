"""Finding the header of a table that people made, under whatever they put above it."""

from collections import Counter
from collections.abc import Sequence

from .columns import choose_column, folded
from .model import Table
from .notes import Notes

Rows = Sequence[Sequence[str]]
_MAX_TITLE_ROWS = 20
_MAX_TITLE_ROWS_OVER_ONE_COLUMN = 3


def filled(row: Sequence[str]) -> list[int]:
    return [index for index, cell in enumerate(row) if cell.strip()]


def named_header(rows: Rows, wanted: str | None) -> int | None:
    """The row that names the text column, unless the rows above it show that it is data."""
    target = folded(wanted or "text")
    above: list[int] = []
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        width = len(filled(row))
        if target in map(folded, row):
            under_titles = all(count < width for count in above) or above[-1] == 0
            one_column = max(above, default=0) == 1 and sum(above) <= _MAX_TITLE_ROWS_OVER_ONE_COLUMN
            return index if under_titles or one_column else None
        above.append(width)
    return None


def find_header(rows: Rows, wanted: str | None) -> int | None:
    """The header's index: the row that names the column, else the first as wide as the table."""
    if (named := named_header(rows, wanted)) is not None:
        return named
    used = [(index, cells) for index, row in enumerate(rows) if (cells := filled(row))]
    if not used:
        return None
    reaches = Counter((cells[-1], len(cells) > 1) for _, cells in used)
    reach, several = max(reaches, key=lambda shape: (reaches[shape], shape))
    wide = (index for index, cells in used if cells[-1] >= reach and len(cells) > several)
    return next(wide)


def plan_table(
    name: str, rows: Rows, header: int, wanted: str | None, notes: Notes, sheet: str = ""
) -> tuple[Table, str, list[str]]:
    """Where the text is, its column's name, and the names of all columns."""
    body = rows[header + 1 :]
    used = sorted({*filled(rows[header]), *(i for row in body for i in filled(row[: len(rows[header])]))})
    names = [rows[header][index].strip() or f"column {index + 1}" for index in used]
    values = [[row[index] for row in body if index < len(row)] for index in used]
    chosen = choose_column(name, names, values, wanted, notes)
    if any(map(filled, rows[:header])):
        notes.add(f"Took row {header + 1} of", name, " as the header, and left out the title above it.")
    elif len(names) == 1 and folded(names[0]) != folded(wanted or "text"):
        notes.add("Took the first row of", name, " as the header, not as a document.")
    return Table(header, used[chosen], sheet), names[chosen], names
