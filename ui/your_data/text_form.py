"""Choose a text, look at its documents, and measure it."""

import os
from collections.abc import Hashable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from core import own_work, readers
from core.errors import TokenloupeError
from core.jobs import Report
from core.measuring.sources import Source
from core.readers import ColumnNeeded, Preview, ReadOptions
from core.workspace import Workspace

from .. import links, page, pickers, session, text
from . import limits, notes, running, saved, uploads
from .uploads import Spool

KEYS = ("from", "t", "all")
ORIGINS = {"upload": "Upload files", "paste": "Paste text", "folder": "A folder on this machine"}
SHORTLIST = ("o200k", "cl100k", "llama3", "llama4", "qwen2", "deepseek-v3", "gemma", "mistral-tekken")
ENCODINGS = ("utf-8", "utf-16", "windows-1252", "windows-1251", "gb18030", "big5", "shift_jis", "euc-kr")
UNITS = ("line", "paragraph", "document")
SHOWN_CHARACTERS = 300


@dataclass
class Chosen:
    identity: Hashable
    title: str
    spec: str
    spool: Spool | None = None
    previews: dict[ReadOptions, Preview] = field(default_factory=dict)


def show() -> None:
    st.subheader("Your text", anchor=False)
    origins = {key: label for key, label in ORIGINS.items() if key != "folder" or not session.is_shared()}
    origin = links.segmented("Where the text is", "from", origins, label_visibility="collapsed")
    chosen = {"upload": _uploaded, "paste": _pasted, "folder": _local}[origin]()
    if chosen is None:
        st.session_state.pop("your_data.text", None)
        st.caption(
            "Only counts are saved, never the text. Add your own tokenizer first to measure it on "
            "this text too."
        )
        return
    options = _options(chosen)
    if options is None:
        return
    names = _tokenizers()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Name of the corpus", chosen.title).strip()
        pressed = st.button("Measure and save", type="primary", disabled=running.is_busy() or not names)
    if pressed:
        running.start_as("corpus", name, partial(_measure, session.workspace(), chosen, options, name, names))


def _uploaded() -> Chosen | None:
    files = st.file_uploader(
        "Text, JSONL, JSON, CSV, TSV, Excel or Parquet; plain, gzip or zstd",
        accept_multiple_files=True,
        max_upload_size=limits.current().upload_megabytes,
        key="text-files",
    )
    if not files:
        return None
    identity = tuple(file.file_id for file in files)
    title = files[0].name.split(".")[0] + (f" and {len(files) - 1} more" if len(files) > 1 else "")
    return _held(identity) or _hold(identity, title, Spool(uploads.contents(files)))


def _pasted() -> Chosen | None:
    pasted = st.text_area(
        "Text", height=160, placeholder="Paste here, then press Ctrl+Enter.", label_visibility="collapsed"
    )
    if len(pasted) > (limit := limits.current().pasted_characters):
        raise TokenloupeError(f"Pasted text may have {limit:,} characters at most. Upload it as a file.")
    if not pasted.strip():
        return None
    data = pasted.encode("utf-8-sig", "replace")  # The mark saves the reader a guess.
    return _held(pasted) or _hold(pasted, "Pasted text", Spool([("Pasted text.txt", data)]))


def _local() -> Chosen | None:
    typed = st.text_input("Path of a folder or file, or a glob", placeholder="~/corpora/support-tickets")
    spec = os.path.expanduser(typed.strip().strip('"'))
    if not spec:
        return None
    spec = os.path.abspath(spec)  # Also keeps "-" from meaning the server's standard input.
    return Chosen(spec, Path(spec).name, spec)


def _held(identity: Hashable) -> Chosen | None:
    held = st.session_state.get("your_data.text")
    return held if held is not None and held.identity == identity else None


def _hold(identity: Hashable, title: str, spool: Spool) -> Chosen:
    st.session_state["your_data.text"] = chosen = Chosen(identity, title, spool.spec, spool)
    return chosen


def _options(chosen: Chosen) -> ReadOptions | None:
    """Draw the reading choices and the preview. None where the text can't be read with them."""
    key = partial("read-{}-{}".format, hash(chosen.identity))
    options = ReadOptions(*(st.session_state.get(key(name)) for name in ("unit", "column", "encoding")))
    row, preview = st.container(horizontal=True), None
    columns = st.session_state.get(key("columns"), [])
    with page.guard(), notes.rewording():
        try:
            preview = _preview(chosen, options)
            columns = preview.columns
        except ColumnNeeded as error:
            columns = error.columns
            st.info("Choose the column that holds the text.", icon=":material/view_column:")
    st.session_state[key("columns")] = columns
    found = {name: getattr(preview, name, None) for name in ("column", "unit", "encoding")}
    choices = {
        "column": ("Column", columns),
        "unit": ("A document is", UNITS),
        "encoding": ("Encoding", ENCODINGS),
    }
    for name, (label, values) in choices.items():
        if values and (found[name] or preview is None or getattr(options, name)):
            hint = f"{found[name]} (detected)" if found[name] else "Choose"
            row.selectbox(
                label, values, None, key=key(name), placeholder=hint, accept_new_options=name == "encoding"
            )
    if preview is None:
        return None
    shown = [
        text.shorten(text.visible(document), SHOWN_CHARACTERS).replace("\n", " ↵ ")
        for document in preview.documents
    ]
    st.dataframe(
        pd.DataFrame({"The first documents": shown}, dtype=str),
        hide_index=True,
        height=min(len(shown), 5) * 30 + 34,
        row_height=30,
    )
    notes.show(map(chosen.spool.named, preview.notes) if chosen.spool else preview.notes)
    return options


def _preview(chosen: Chosen, options: ReadOptions) -> Preview:
    if options not in chosen.previews:
        with chosen.spool.naming() if chosen.spool else nullcontext():
            chosen.previews[options] = readers.preview(chosen.spec, options)
    return chosen.previews[options]


def _tokenizers() -> list[str]:
    limit, own = limits.current().tokenizers_measured, saved.names("tokenizer")
    here = [name for name in pickers.tokenizer_labels() if session.is_here(name)]
    slot = st.container()
    if limit is None and links.toggle(f"All {len(here)} tokenizers on this machine", "all"):
        return here
    with slot:
        default = [*own, *(name for name in SHORTLIST if name in here)]
        return pickers.tokenizers("Tokenizers", default[:limit], max_selections=limit)


def _measure(
    workspace: Workspace,
    chosen: Chosen,
    options: ReadOptions,
    name: str,
    names: list[str],
    report: Report,
    overwrite: bool,
) -> own_work.Outcome:
    with chosen.spool.naming() if chosen.spool else nullcontext():
        opened = readers.open_source(chosen.spec, options)
        remarks = list(map(chosen.spool.named, opened.notes)) if chosen.spool else opened.notes
        source = Source(name, opened.parts, remarks)
        return own_work.measure_text(workspace, source, names, report, overwrite=overwrite)
