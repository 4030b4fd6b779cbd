"""Results go to stdout. Notes and progress go to stderr."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from .options import Format

_PICTURES = {code: 0x2400 + code for code in range(32)} | {code: f"\\x{code:02x}" for code in range(127, 160)}


def report(rows: Sequence[Mapping[str, Any]], columns: Sequence[str], format_: Format) -> None:
    """A table shows `columns`. JSON and CSV have every column of the rows."""
    if format_ is Format.json:
        print("[" + ",\n ".join(json.dumps(row, ensure_ascii=False) for row in rows) + "]")
    elif format_ is Format.csv:
        import pandas as pd

        from ..export import to_csv

        sys.stdout.write(
            to_csv(pd.DataFrame(list(rows), columns=None if rows else list(columns), dtype=object))
        )
    else:
        _table(rows, columns)


def note(lines: Iterable[str]) -> None:
    for line in lines:
        print(line.translate(_PICTURES), file=sys.stderr)


@contextmanager
def progress_bar(*, in_bytes: bool) -> Iterator[Callable[[str, int, int], None]]:
    """Gives a function of a label, the work done and the work in all. A log gets a line now and then."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    amounts = [rich.DownloadColumn(), rich.TransferSpeedColumn()] if in_bytes else [rich.MofNCompleteColumn()]
    columns = [rich.TextColumn("{task.description}", markup=False), rich.BarColumn(), *amounts]
    columns += [rich.TimeRemainingColumn(), rich.TextColumn("left")]
    with rich.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, logged_at = bar.add_task(""), bar.get_time()

        def show(label: str, done: int, total: int) -> None:
            nonlocal logged_at
            if done < bar.tasks[0].completed:
                bar.reset(task)
            bar.update(task, description=label.translate(_PICTURES), completed=done, total=total)
            if not console.is_terminal and bar.get_time() - logged_at > 2:
                logged_at = bar.get_time()
                note(
                    [
                        " ".join(
                            str(column.render(bar.tasks[0])) for column in columns if column is not columns[1]
                        )
                    ]
                )

        yield show


def _table(rows: Sequence[Mapping[str, Any]], columns: Sequence[str]) -> None:
    """Aligned, and never wrapped or cut, so that it suits a pipe."""
    from rich.cells import cell_len

    lines = [list(columns), *([_cell(row[column]) for column in columns] for row in rows)]
    widths = [max(cell_len(line[index]) for line in lines) for index in range(len(columns))]
    numeric = [any(type(row[column]) in (int, float) for row in rows) for column in columns]
    for line in lines:
        padding = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = zip(line, padding, numeric, strict=True)
        print("  ".join(pad + cell if right else cell + pad for cell, pad, right in cells).rstrip(" "))


def _cell(value: Any) -> str:
    if value is None:
        return "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return f"{value:,.4f}"
    return (json.dumps(value, ensure_ascii=False) if isinstance(value, list) else str(value)).translate(
        _PICTURES
    )
