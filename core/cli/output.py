"""Results go to stdout. Notes and progress go to stderr."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache

from ..progress import Progress
from ..text.columns import Row
from ..text.latex import to_latex
from ..text.tables import one_line, to_csv, to_markdown, to_terminal

QUIET_SECONDS = 0.5


def report(rows: Sequence[Row], columns: Sequence[str] | None, format_: str, caption: str = "") -> None:
    """Print rows. JSON and CSV have every column, and the formats for the eye have `columns`, if given."""
    columns = columns or list(dict.fromkeys(key for row in rows for key in row))
    match format_:
        case "json":
            print("[" + ",\n ".join(json.dumps(row, ensure_ascii=False) for row in rows) + "]")
        case "csv":
            sys.stdout.write(to_csv(rows, columns))
        case "markdown":
            sys.stdout.write(to_markdown(rows, columns, caption))
        case "latex":
            sys.stdout.write(to_latex(rows, columns, caption))
        case _:
            sys.stdout.write(to_terminal(rows, columns))


def note(lines: Iterable[str]) -> None:
    """Say each distinct line once."""
    for line in dict.fromkeys(lines):
        print(one_line(line), file=sys.stderr)


@contextmanager
def progress_bar(*, in_bytes: bool) -> Iterator[Progress]:
    """Draw a progress bar, once the work has proved slow enough to repay importing one."""
    with ExitStack() as stack:
        started, draw = time.monotonic(), cache(lambda: stack.enter_context(_bar(in_bytes)))

        def show(label: str, done: float, total: float) -> None:
            if time.monotonic() - started > QUIET_SECONDS:
                draw()(label, done, total)

        yield show


@contextmanager
def _bar(in_bytes: bool) -> Iterator[Progress]:
    """Draw a progress bar on a terminal, and elsewhere write a line now and then."""
    from rich import progress as rich
    from rich.console import Console

    console = Console(stderr=True)
    amounts = [rich.DownloadColumn(), rich.TransferSpeedColumn()] if in_bytes else [rich.MofNCompleteColumn()]
    columns = [rich.TextColumn("{task.description}", markup=False), rich.BarColumn(), *amounts]
    columns += [rich.TimeRemainingColumn(), rich.TextColumn("left")]
    with rich.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task, logged_at = bar.add_task(""), bar.get_time()

        def show(label: str, done: float, total: float) -> None:
            nonlocal logged_at
            if done < bar.tasks[0].completed:
                bar.reset(task)
            bar.update(task, description=one_line(label), completed=done, total=total)
            if not console.is_terminal and bar.get_time() - logged_at > 2:
                logged_at = bar.get_time()
                texts = (str(column.render(bar.tasks[0])) for column in columns if column is not columns[1])
                note([" ".join(texts)])

        yield show
