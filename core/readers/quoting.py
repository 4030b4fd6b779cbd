"""Whether the quotation marks of a tab-separated file enclose cells, or are part of its text.

Most TSV has no quoting, and then speech that opens in one row and closes in another would merge them.
"""

import csv
from collections.abc import Iterator
from itertools import chain

_ROWS_WEIGHED = 200
_MISSING = ("NA", "NaN", "NULL", "\\N")  # Programs that quote every text leave these bare.


def encloses_cells(lines: Iterator[str], width: int, has_header: bool) -> bool | None:
    """Weigh the first rows that have a quotation mark, wherever they are. Return None if no row has one.

    The lines start at the table's first row, of `width` cells. A row speaks for quoting if a program
    would have had to quote it so. Excel also quotes for a comma, and then does for every comma.
    Other programs quote every text, and then a column has none that is bare.
    """
    optional: list[tuple[set[int], bool]] = []  # A row's enclosed columns, and whether they hold a comma.
    bare, needed, weighed, has_bare_comma = set[int](), 0, 0, False
    for number, line in enumerate(lines):
        is_header = has_header and number == 0
        if '"' not in line:
            has_bare_comma = has_bare_comma or "," in line
            if number < _ROWS_WEIGHED and not is_header:
                bare |= _with_text(line.split("\t"))
            continue
        raw: list[str] = []
        try:
            row = next(csv.reader(_record(chain([line], lines), raw), delimiter="\t", strict=True))
        except csv.Error:
            return False
        text = "".join(raw)
        enclosed = {at: cell for at, cell in enumerate(row) if '"' + cell.replace('"', '""') + '"' in text}
        bare |= set() if is_header else _with_text(row) - enclosed.keys()
        merges_rows = width > 1 and len(raw) > 1 and all(each.count("\t") == width - 1 for each in raw)
        if not merges_rows and all(at in enclosed for at, cell in enumerate(row) if '"' in cell):
            inside = "".join(enclosed.values())
            if is_header or any(mark in inside for mark in '\t\n"'):
                needed += 1
            else:
                optional.append((set(enclosed), "," in inside))
        if (weighed := weighed + 1) == _ROWS_WEIGHED:
            break
    needed += sum(bool(columns - bare) or (comma and not has_bare_comma) for columns, comma in optional)
    return 2 * needed > weighed if weighed else None


def _with_text(row: list[str]) -> set[int]:
    return {at for at, cell in enumerate(row) if cell.strip() not in _MISSING and any(map(str.isalpha, cell))}


def _record(lines: Iterator[str], record: list[str]) -> Iterator[str]:
    for line in lines:
        record.append(line)
        yield line
