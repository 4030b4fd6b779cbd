"""Tables as files that are safe to open in a spreadsheet."""

import csv
import io
import json
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

# Spreadsheets skip leading white space before they look for a formula.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00]*[-=+@＝＋－＠]")


def to_csv(frame: "pd.DataFrame") -> str:
    """The frame as CSV, without its index.

    Text that a spreadsheet would run as a formula gets a leading apostrophe: the token `=` is
    written `'=`. Numbers stay numbers, lists become JSON, bytes become hex, and null is empty.
    """
    cells = frame.astype(object).where(frame.notna(), None)
    # The writer quotes only the line breaks that its terminator holds, so it is given both.
    line = io.StringIO()
    writer = csv.writer(line, lineterminator="\r\n")
    lines = []
    for row in (frame.columns, *cells.itertuples(index=False, name=None)):
        writer.writerow(map(_cell, row))
        lines.append(line.getvalue()[:-2] + "\n")
        line.seek(0)
        line.truncate()
    return "".join(lines)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    if isinstance(value, bytes):
        return value.hex()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=_cell)
    return value
