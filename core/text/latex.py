"""Rows as LaTeX tables that fit a page of `article`. They need only the booktabs package."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from .columns import Columns, Row
from .layout import TextColumn, fit, wrap
from .messages import ENGLISH, Language
from .tables import one_line, text_columns

_PAGE_POINTS, _GAP_POINTS = 345, 8
_PAGE_LINES = 42
_CELL_POINTS = 1500  # A longer cell could be higher than the page, and is cut.
_FLOATS = 10  # LaTeX can hold back only so many tables.
# Upper bounds of Computer Modern's widths at \footnotesize, in points.
_POINTS = {
    char: points
    for chars, points in (
        (" !',.:;[]`fijl|", 2.9),
        ("()-Irst_", 3.6),
        ('"$*/0123456789?\\^acegoz{}~–␣', 4.5),
        ("JSZbdhknpquvxy", 5.2),
        ("MWm%#…—", 10),
    )
    for char in chars
}
_COMMANDS = (
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    | {"≈": r"$\approx$", "≠": r"$\neq$", "×": r"$\times$", "✕": r"$\times$", "÷": r"$\div$"}
    | {"≥": r"$\geq$", "≤": r"$\leq$", "→": r"$\to$", "·": r"$\cdot$", "−": "$-$", "±": r"$\pm$"}
    | {"␣": r"\textvisiblespace{}", "↵": r"$\hookleftarrow$", "…": r"\dots{}", "–": "--", "—": "---"}
    | {char: f"{{{char}}}" for char in "[]*"}  # After a row's end they would be arguments.
)
_LATIN = set("àáâãäåæçèéêëìíîïñòóôõöøùúûüýÿßÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÑÒÓÔÕÖØÙÚÛÜÝčćěğłńřśšşůźżž“”‘’")
_OTHER_SCRIPTS = (
    "% pdfLaTeX prints the code of a character that it lacks. XeLaTeX and LuaLaTeX print the character.",
    r"\providecommand{\anychar}[2]{\ifdefined\Umathcode#1\else{\tiny\ttfamily U+#2}\fi}",
)
_LIGATURE = re.compile(r"--|[`!?]`|''|,,")


def to_latex(rows: Sequence[Row], columns: Columns, caption: str = "", language: Language = ENGLISH) -> str:
    """Write a table, or several where the rows or the columns are too many for one page."""
    table = [
        column._replace(cells=list(map(_shorten, column.cells)))
        for column in text_columns(rows, columns, language)
    ]
    parts = [
        _tabular([(table[at], width) for at, width in widths.items()], span)
        for widths in fit(table, _PAGE_POINTS, _GAP_POINTS, _points)
        for span in _pages([(table[at], width) for at, width in widths.items()], len(rows))
    ]
    title = _paragraph(one_line(caption), _PAGE_POINTS / 5)
    lines = []
    for number, part in enumerate(parts, 1):
        place = f" ({number}/{len(parts)})" if len(parts) > 1 else ""
        lines += [r"\begin{table}[htbp]", r"\centering\sloppy", rf"\caption{{{title}{place}}}"]
        lines += [r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}", *part, r"\end{table}"]
        lines += [r"\clearpage"] if number % _FLOATS == 0 else []
    macro = _OTHER_SCRIPTS if any(r"\anychar" in line for line in lines) else ()
    return "\n".join([r"% Needs \usepackage{booktabs}.", *macro, *lines, ""])


def _pages(block: list[tuple[TextColumn, float]], count: int) -> Iterator[range]:
    start = used = 0
    for at in range(count):
        lines = max(len(wrap(column.cells[at], width, _points)) for column, width in block)
        if used and used + lines > _PAGE_LINES:
            yield range(start, at)
            start, used = at, 0
        used += lines
    yield range(start, count)


def _tabular(block: list[tuple[TextColumn, float]], span: range) -> list[str]:
    specs, headings, cells = [], [], []
    for column, width in block:
        texts, side = [column.cells[at] for at in span], "r" if column.is_numeric else "l"
        stack = [_escape(line) for line in wrap(column.heading, width, _points)]
        stacked = r"\begin{tabular}[b]{@{}" + side + "@{}}" + r"\\".join(stack) + r"\end{tabular}"
        headings.append(stack[0] if len(stack) == 1 else stacked)
        if column.is_numeric:
            specs.append(side)
            cells.append([re.sub(r"(?<![\w-])-(?=\d)", "$-$", _escape(text)) for text in texts])
        elif any(_points(text) > width for text in texts):
            specs.append(f"p{{{width:.1f}pt}}")
            cells.append([r"\raggedright " + _paragraph(text, width) for text in texts])
        else:
            specs.append(side)
            cells.append(list(map(_escape, texts)))
    end = r" \tabularnewline" if specs[-1].startswith("p") else r" \\"  # \raggedright redefines \\.
    head, *body = (" & ".join(line) + end for line in (headings, *zip(*cells, strict=True)))
    begin = r"\begin{tabular}{@{}" + "".join(specs) + "@{}}"
    return [begin, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]


def _paragraph(text: str, width: float) -> str:
    """Escape a text, and let each word that is wider than `width` break."""
    words = (r"\allowbreak{}".join(map(_escape, wrap(word, width, _points))) for word in text.split(" "))
    return " ".join(words)


def _escape(text: str) -> str:
    return "".join(
        _character(char) + ("{}" if _LIGATURE.match(text, at) else "") for at, char in enumerate(text)
    )


def _character(char: str) -> str:
    if _is_typeset(char):
        return _COMMANDS.get(char, char)
    return rf"\anychar{{{char if char.isprintable() else '?'}}}{{{ord(char):04X}}}"


def _is_typeset(char: str) -> bool:
    return char.isascii() or char in _COMMANDS or char in _LATIN


def _character_points(char: str) -> float:
    return _POINTS.get(char) or (7.2 if char.isascii() else 8.6 if _is_typeset(char) else 19)


def _points(text: str) -> float:
    return sum(map(_character_points, text)) + 3.2 * len(re.findall(r"-\d", text))  # A minus is wide.


def _shorten(text: str) -> str:
    kept = sum(points <= _CELL_POINTS for points in accumulate(map(_character_points, text[:1000])))
    return text if kept == len(text) else text[:kept] + "…"
