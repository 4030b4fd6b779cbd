"""Whether the quotation marks of a tab-separated file enclose cells, or are part of its text.

Most TSV has no quoting, and then speech that opens in one row and closes in another would merge them.
"""

import csv
from collections.abc import Iterator
from itertools import chain

_ROWS_WEIGHED = 200


def encloses_cells(lines: Iterator[str], width: int) -> bool | None:
    """Weigh the first rows that have a quotation mark, wherever they are. None where no row has one.

    The lines start at the header, which has `width` cells. A row speaks for quoting if a program
    would have had to quote it so. Excel also quotes for a comma, and then does for every comma.
    """
    weighed = needed = for_comma = 0
    quotes_all = has_bare_comma = False
    for number, line in enumerate(lines):
        if '"' not in line:
            has_bare_comma = has_bare_comma or "," in line
            continue
        raw: list[str] = []
        try:
            row = next(csv.reader(_recorded(chain([line], lines), raw), delimiter="\t", strict=True))
        except csv.Error:
            return False
        text = "".join(raw)
        enclosed = [cell for cell in row if '"' + cell.replace('"', '""') + '"' in text]
        merges_rows = width > 1 and len(raw) > 1 and all(each.count("\t") == width - 1 for each in raw)
        if not merges_rows and all(cell in enclosed for cell in row if '"' in cell):
            # Some programs quote every text, as their header shows.
            quotes_all = quotes_all or (number == 0 and len(enclosed) >= width - 1)
            if quotes_all or any(mark in cell for cell in enclosed for mark in '\t\n"'):
                needed += 1
            elif "," in "".join(enclosed):
                for_comma += 1
        if (weighed := weighed + 1) == _ROWS_WEIGHED:
            break
    return 2 * (needed + (0 if has_bare_comma else for_comma)) > weighed if weighed else None


def _recorded(lines: Iterator[str], record: list[str]) -> Iterator[str]:
    for line in lines:
        record.append(line)
        yield line
