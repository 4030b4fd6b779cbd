"""Tables as CSV, Markdown and LaTeX, in which users' text stays text."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from numbers import Real
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd

_DIGITS = 4
# Spreadsheets skip leading white space before they look for a formula.
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00]*[-=+@＝＋－＠]")
# An underscore inside a word is no emphasis, which leaves names such as bytes_per_token readable.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"≈": r"$\approx$", "≠": r"$\neq$", "×": r"$\times$", "✕": r"$\times$"}
    | {character: f"{{{character}}}" for character in "[]*"}  # After a row's end they would be arguments.
)
_LIGATURE = re.compile(r"(?<=-)(?=-)|(?<=[`!?])(?=`)|(?<=')(?=')|(?<=,)(?=,)")
_PICTURES = {code: 0x2400 + code for code in range(32)} | {code: f"\\x{code:02x}" for code in range(127, 160)}


def to_csv(frame: "pd.DataFrame") -> str:
    """The frame as CSV, without its index.

    Text that a spreadsheet would run as a formula gets a leading apostrophe: the token `=` is
    written `'=`. Numbers stay numbers, lists become JSON, bytes become hex, and null is empty.
    """
    # The writer quotes only the line breaks that its terminator holds, so it is given both.
    line = io.StringIO()
    writer = csv.writer(line, lineterminator="\r\n")
    lines = []
    for row in (frame.columns, *_rows(frame)):
        writer.writerow(map(csv_cell, row))
        lines.append(line.getvalue()[:-2] + "\n")
        line.seek(0)
        line.truncate()
    return "".join(lines)


def to_markdown(frame: "pd.DataFrame") -> str:
    """The frame as a GitHub table, with numbers rounded and set right."""
    lines = [
        [_MARKDOWN.sub(r"\\\g<0>", cell_text(cell)) for cell in row] for row in (frame.columns, *_rows(frame))
    ]
    lines.insert(1, ["--:" if numeric else "---" for numeric in _numeric(frame)])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def to_latex(frame: "pd.DataFrame", digits: Mapping[str, int] | None = None) -> str:
    """The frame as a tabular for the booktabs package, with numbers set right and rounded to `digits`."""
    places = [(digits or {}).get(column, _DIGITS) for column in frame.columns]
    head, *body = (" & ".join(map(_latex, row, places)) + r" \\" for row in (frame.columns, *_rows(frame)))
    columns = "".join("r" if numeric else "l" for numeric in _numeric(frame))
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def cell_text(value: object, digits: int = _DIGITS) -> str:
    """Write a value on one line for a reader. Null is a dash."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:z,.{digits}f}"
    return one_line(value if isinstance(value, str) else str(csv_cell(value)))


def one_line(text: str) -> str:
    """Replace control characters, which a terminal would obey, with their pictures."""
    return text.translate(_PICTURES)


def _rows(frame: "pd.DataFrame") -> Iterator[tuple[object, ...]]:
    return frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None)


def _numeric(frame: "pd.DataFrame") -> list[bool]:
    return [column.dropna().infer_objects().dtype.kind in "iuf" for _, column in frame.items()]


def _latex(value: object, digits: int) -> str:
    text = cell_text(value, digits)
    if isinstance(value, Real) and text.startswith("-"):
        return f"$-${text[1:]}"
    return _LIGATURE.sub("{}", text.translate(_LATEX))


def csv_cell(value: object) -> object:
    """Make a value safe for a spreadsheet."""
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    if isinstance(value, bytes):
        return value.hex()
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=csv_cell)
    return value
