"""Add a tokenizer by upload or Hub id, and measure it on the shipped corpora."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import TypeVar
from urllib.parse import urlsplit

import streamlit as st

from core import catalog
from core.catalog import blueprints
from core.catalog.tokenizer_files import TokenizerFiles
from core.errors import TokenloupeError
from core.formats import Settings
from core.formats.gguf_patterns import PRE_TOKENIZERS
from core.jobs.add_tokenizer import AddTokenizerJob, preview_tokenizer
from core.resolve.origins import from_hub
from core.text import markup
from core.text.messages import say

from ..parts import cache, uploads
from ..parts.names import term_name
from ..shell import limits, notices, page, running, session
from ..shell.language import local, tr
from ..url import widgets
from . import saved, starting

ORIGINS = {"upload": say("Upload files"), "hub": say("From the Hugging Face Hub")}
HUB = "https://huggingface.co/"
GROUPS = {
    "cc100": say("Web text"),
    "flores": say("FLORES languages"),
    "other": say("Code, maths, chat, data"),
}
T = TypeVar("T")


def show() -> None:
    st.subheader(tr("Your tokenizer"), anchor=False)
    origins = {key: label for key, label in ORIGINS.items() if key != "hub" or not session.is_shared()}
    origin = widgets.segmented(
        tr("Where the tokenizer is"), "tokenizer_from", origins, label_visibility="collapsed"
    )
    files = _ask_upload() if origin == "upload" else _from_hub()
    if files is None:
        st.caption(tr("It appears on every page beside the shipped ones. No code of its own is ever run."))
        return
    files = _with_missing_settings(files)
    preview = _once("loaded", files.blueprint.fingerprint, preview_tokenizer, files)
    loaded = tr(
        "{file}: {algorithm} with {count:,} ids.",
        file=files.blueprint.file_name,
        algorithm=term_name(preview.algorithm),
        count=preview.vocab_size,
    )
    notices.success(loaded, "check")
    notices.caption(*preview.notes)
    members = {group: [name for name in catalog.corpora() if _group(name) == group] for group in GROUPS}
    labels = {group: f"{local(label)} ({len(members[group])})" for group, label in GROUPS.items()}
    groups = widgets.multiselect(
        tr("Measure it on"), "on", labels, list(GROUPS), help=tr("Corpora download on first use.")
    )
    with page.row():
        name = st.text_input(tr("Name of the tokenizer"), files.name).strip()
        pressed = st.button(tr("Save and measure"), type="primary", disabled=saved.job_slot().busy)
    if pressed:
        corpora = [corpus for group in groups for corpus in members[group]]
        starting.start_or_ask(
            AddTokenizerJob(replace(files, name=name), corpora), starting.JobPurpose("tokenizer", name)
        )


def _once(step: str, identity: Hashable, work: Callable[..., T], *arguments: object) -> T:
    """Do a step in a worker, and keep its result or its error. A file that crashes does so only once."""

    def attempt() -> T | TokenloupeError:
        try:
            return running.call(work, *arguments)
        except TokenloupeError as error:
            return error

    result = cache.latest(f"your_data.tokenizer {step}", identity, attempt, tr("Loading the tokenizer"))
    if isinstance(result, TokenloupeError):
        raise result
    return result


def _group(corpus: str) -> str:
    return prefix if (prefix := corpus.split("/")[0]) in GROUPS else "other"


def _ask_upload() -> TokenizerFiles | None:
    files = st.file_uploader(
        tr("tokenizer.json, SentencePiece, a rank file, Tekken, GGUF or a vocabulary"),
        accept_multiple_files=True,
        max_upload_size=limits.current().upload_megabytes,
        key="tokenizer-files",
        help=tr(
            "Add merges.txt to a vocab.json. A tokenizer_config.json supplies casing, BOS, EOS and the "
            "chat template."
        ),
    )
    if not files:
        return None
    read = partial(blueprints.from_files, shared=session.is_shared())
    identity = tuple(file.file_id for file in files)
    blueprint = _once("read", identity, read, dict(uploads.contents(files)), Settings())
    if blueprint.format == "transformers" and session.is_shared():  # Its config could name our files.
        raise TokenloupeError(
            say("A shared visit can't load tokenizers through transformers. Upload a tokenizer.json.")
        )
    stem = PurePath(blueprint.file_name).stem
    return TokenizerFiles(
        f"my-{stem}" if stem in ("tokenizer", "vocab") or catalog.find_tokenizer(stem) else stem, blueprint
    )


def _from_hub() -> TokenizerFiles | None:
    typed = st.text_input(
        tr("Hub id"),
        key="hub-id",
        placeholder="distilbert/distilgpt2",
        help=markup.markdown(tr("It may go on with /subfolder and @revision.")),
    )
    if not (repo := _hub_id(typed)):
        return None
    if (model := catalog.find_model(repo)) and not model.vocabulary_only:
        raise TokenloupeError(
            say(
                "The catalog already has this tokenizer, as {tokenizer}. Choose it on any page.",
                tokenizer=model.tokenizer,
            )
        )
    return _once("read", repo, from_hub, repo, Settings())


def _hub_id(typed: str) -> str:
    """Give the Hub id in a text: the id itself, or the address of a repository, a folder or a file."""
    typed = typed.strip()
    if not typed.startswith(HUB):
        return typed
    owner, name, kind, revision, *path = [*urlsplit(typed).path.strip("/").split("/"), "", "", ""]
    folder = [part for part in path if part][: None if kind == "tree" else -1]
    repo = "/".join([owner, name, *folder])
    return f"{repo}@{revision}" if kind in ("tree", "blob", "resolve") and revision != "main" else repo


def _with_missing_settings(files: TokenizerFiles) -> TokenizerFiles:
    """Ask for what the file doesn't say."""
    blueprint = files.blueprint
    settings = blueprint.settings
    if blueprint.format == "tiktoken" and settings.pattern is None:
        lenders = ["gpt2", *(key for key, entry in catalog.tokenizers().items() if entry.settings.pattern)]
        pattern = st.selectbox(
            tr("Split pattern"),
            lenders,
            None,
            accept_new_options=True,
            placeholder=tr("That of a tokenizer, or your own"),
        )
        settings = replace(settings, pattern=blueprints.resolve_pattern(pattern) if pattern else None)
    elif blueprint.format == "gguf":
        name = st.selectbox(
            tr("Pre-tokenizer"), list(PRE_TOKENIZERS), None, placeholder=tr("As the file says")
        )
        settings = replace(settings, pre_tokenizer=name)
    elif blueprint.format == "wordpiece":
        cases = {tr("Lower-case the text"): True, tr("Keep case"): False}
        case = st.selectbox(tr("Letter case"), list(cases), None, placeholder=tr("As the files suggest"))
        settings = replace(settings, lowercase=cases.get(case or ""))
    return replace(files, blueprint=replace(blueprint, settings=settings))
