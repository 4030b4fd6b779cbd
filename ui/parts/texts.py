"""A text that a visitor uploads, pastes or names, and the controls that say how to read it."""

import os
from collections.abc import Callable, Collection, Hashable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from core import readers
from core.errors import TokenloupeError
from core.readers import ColumnNeeded, Preview, ReadOptions
from core.text import markup
from core.text.messages import say

from ..shell import limits, notices, page, running
from ..shell.language import local, tr
from . import cache, uploads
from .uploads import Spool

T = TypeVar("T")

ENCODINGS = ("utf-8", "utf-16", "windows-1252", "windows-1251", "gb18030", "big5", "shift_jis", "euc-kr")
DELIMITERS: dict[str, str] = {",": say("comma"), ";": say("semicolon"), "\t": say("tab"), "|": say("pipe")}
# A field of ReadOptions, with its box's label, its values and their names, and whether others may be typed.
BOXES: dict[str, tuple[str, dict[str, str], bool]] = {
    "unit": (
        say("A document is"),
        {"line": say("a line"), "paragraph": say("a paragraph"), "document": say("a whole file")},
        False,
    ),
    "encoding": (say("Encoding"), {name: name for name in ENCODINGS}, True),
    "delimiter": (say("Separator"), DELIMITERS, True),
    "quoting": (say("Quotation marks"), {"minimal": say("enclose cells"), "none": say("are text")}, False),
}
SHOWN_CHARACTERS = 300
SHOWN_DOCUMENTS = 5
_HELD = "your_data.text"


@dataclass
class Chosen:
    identity: Hashable
    title: str
    spec: str
    spool: Spool | None = None
    _glimpses: dict[Hashable, Any] = field(default_factory=dict)

    def restore_names_in_errors(self) -> AbstractContextManager[None]:
        """Give the errors raised inside the file names that the visitor knows."""
        return self.spool.restore_names_in_errors() if self.spool else nullcontext()

    def restore_names(self, message: str) -> str:
        return self.spool.restore_names(message) if self.spool else message

    def glimpse(self, read: Callable[[str, ReadOptions], T], options: ReadOptions) -> T:
        """Call `read` on the text in a worker, once for these options."""
        if (read, options) not in self._glimpses:
            with self.restore_names_in_errors():
                self._glimpses[read, options] = running.call(read, self.spec, options)
        return self._glimpses[read, options]


def ask_upload(*, keep_names: bool = False, label: str = "") -> Chosen | None:
    """Draw the uploader. `keep_names` is for files whose names say which language they hold."""
    files = st.file_uploader(
        label or tr("Text, JSONL, JSON, CSV, TSV, Excel, Parquet, Arrow or TMX; plain, compressed or zipped"),
        accept_multiple_files=True,
        max_upload_size=limits.current().upload_megabytes,
        key="text-files",
    )
    if not files:
        _release()
        return None
    identity = (keep_names, *(file.file_id for file in files))
    title = files[0].name.split(".")[0]
    if len(files) > 1:
        title = str(tr("{name} and {count} more", name=title, count=len(files) - 1))
    return keep_files(identity, title, lambda: Spool(uploads.contents(files), keep_names=keep_names))


def ask_paste(suffix: str = ".txt") -> Chosen | None:
    """Draw a box to paste in. Its text is read as a file with that suffix."""
    typed = st.text_area(
        tr("Text"),
        key="pasted-text",
        height=160,
        placeholder=tr("Paste here, then press Ctrl+Enter."),
        label_visibility="collapsed",
    )
    if len(typed) > (limit := limits.current().pasted_characters):
        raise TokenloupeError(
            say("Pasted text may have {limit:,} characters at most. Upload it as a file.", limit=limit)
        )
    if not typed.strip():
        _release()
        return None
    data = typed.encode("utf-8-sig", "replace")  # The mark saves the reader a guess.
    title = str(tr("Pasted text"))
    return keep_files((typed, suffix), title, lambda: Spool([(title + suffix, data)]))


def keep_files(identity: Hashable, title: str, write: Callable[[], Spool]) -> Chosen:
    """Write a text's files once. They last until the session's next text."""
    return cache.latest(_HELD, identity, lambda: Chosen(identity, title, (spool := write()).spec, spool))


def on_this_machine() -> Chosen | None:
    typed = st.text_input(
        tr("Path of a folder or file, or a glob"), key="local-text", placeholder="~/corpora/support-tickets"
    )
    spec = os.path.expanduser(typed.strip().strip('"'))
    if not spec:
        _release()
        return None
    spec = os.path.abspath(spec)  # Also keeps "-" from meaning the server's standard input.
    return Chosen(spec, Path(spec).name, spec)


def reading_options(chosen: Chosen) -> ReadOptions | None:
    """Draw the reading controls and the first documents. None where the text can't be read that way."""
    options, preview = controls(chosen, ReadOptions())
    if preview is None:
        return None
    show_documents({tr("The first documents"): preview.documents})
    notices.caption(*map(chosen.restore_names, preview.notes))
    return options


def controls(
    chosen: Chosen, options: ReadOptions, *, without: Collection[str] = ()
) -> tuple[ReadOptions, Preview | None]:
    """Draw the controls that apply to this text, and add their choices to `options`.

    With no preview, the reason is on the page.
    """
    key = partial("read-{}-{}-{}".format, hash(chosen.identity), options.records)
    state, boxes = st.session_state, {name: box for name, box in BOXES.items() if name not in without}
    given: dict[str, Any] = {name: state.get(key(name)) for name in ("column", *boxes)}
    row, preview = page.row(), None
    state[key("columns")] = []
    with page.guard():
        try:
            options = replace(options, header=not state.get(key("no-header")), **given)
            preview = chosen.glimpse(readers.preview, options)
            state[key("columns")] = preview.columns
        except ColumnNeeded as error:
            state[key("columns")] = error.columns
            notices.info(error.message, "view_column")
    if columns := list(dict.fromkeys([*state[key("columns")], *(given["column"] or [])])):
        row.multiselect(
            tr("Columns"),
            columns,
            key=key("column"),
            placeholder=_hint(", ".join(preview.chosen) if preview else None),
            accept_new_options=True,
            help=markup.markdown(
                tr("Several make one document. You can type a position from 1, or a path: turns[].text")
            ),
            width=260,
            wrap=True,
        )
    for name, (label, names, takes_others) in boxes.items():
        found = getattr(preview, name, None)
        if found or given[name] or preview is None:
            row.selectbox(
                local(label),
                list(names),
                None,
                partial(_label, names),
                key=key(name),
                placeholder=_hint(names.get(found or "", found)),
                accept_new_options=takes_others,
                width=200,
            )
    if preview is None or preview.header is not None or not options.header:
        row.checkbox(tr("No header"), key=key("no-header"), help=tr("The first row is data, not names."))
    return options, preview


def show_documents(columns: dict[str, list[str]]) -> None:
    """Draw a few documents under each heading, on one line each."""

    def cell(document: str) -> str:
        return markup.html(markup.shorten(document, SHOWN_CHARACTERS).replace("\n", " ↵ "))

    head = "".join(f"<th>{markup.html(heading)}</th>" for heading in columns)
    body = "".join(
        "<tr>" + "".join(f'<td dir="auto">{cell(document)}</td>' for document in row) + "</tr>"
        for row in islice(zip_longest(*columns.values(), fillvalue=""), SHOWN_DOCUMENTS)
    )
    st.html(f'<div class="tl-preview"><table><tr>{head}</tr>{body}</table></div>')


def _label(names: dict[str, str], value: str) -> str:
    return local(names.get(value, value))


def _hint(found: str | None) -> str:
    return tr("{value} (detected)", value=found) if found else tr("Choose")


def _release() -> None:
    """Let go of the last upload's files."""
    st.session_state.pop(_HELD, None)
