"""Which fields hold the text: those that the user names, or else the likeliest."""

import re
from functools import partial

from ..text.messages import Message, advise, listed, say, sentences
from .cells import CHAT_NAMES, fold_name
from .column_sample import ColumnSample
from .fields import Field, survey
from .model import ColumnNeeded, PathStep, ReadOptions, Selection
from .notes import Notes

_IDS_NAME = re.compile(r"(?i)(input|token)_?ids|^(ids|tokens)$")
_OTLP_SPANS = re.compile(r"(?i)(resource_?spans\[\]\.)?scope_?spans\[\]\.spans\[\]")


def choose(
    file: str, sample: ColumnSample, options: ReadOptions, notes: Notes
) -> tuple[Selection, list[str]]:
    """Return what to take from each record, and the names that the user can choose from."""
    fields = [field for field in survey(sample.columns) if options.records or not field.is_object]
    offered = [field.name for field in fields if options.records or field.texts or not field.is_chat]
    chosen = []
    for name in options.columns:
        if not (found := _find_named(fields, name)):
            raise column_needed(say("{file} has no column called {name!r}.", file=file, name=name), offered)
        if len(found) > 1:
            fact = say("{file} has several columns called {name!r}.", file=file, name=name)
            raise column_needed(fact, offered)
        chosen += found
    chosen = list({field.path: field for field in chosen}.values())
    surveyed, is_guess = None, False
    if options.records:
        _note_rest_of_request(file, fields, chosen, notes)
        chosen = chosen or [field for field in fields if _OTLP_SPANS.fullmatch(field.name)]
    else:
        if not chosen:
            is_guess = not (by_name := _by_usual_name(fields))
            chosen = by_name or _by_content(fields)
            if not chosen:
                raise column_needed(say("{file} has no column that could be the text.", file=file), offered)
            if len(chosen) > 1:
                fact = say("{file} has several columns that could be the text.", file=file)
                raise column_needed(fact, offered)
            surveyed = frozenset(sample.filled_places()) | {
                field.path[:1] for field in chosen if field.is_chat
            }
            _note_choice(file, fields, chosen[0], sample.has_late_values, notes)
        _check_text(file, fields, chosen, offered)
        for field in chosen:
            if field.is_chat:
                notes.add(file, partial(_describe_chat, field.name))
    names, paths = tuple(field.name for field in chosen), tuple(field.path for field in chosen)
    return Selection(names, paths, options.records, surveyed, is_guess), offered


def column_needed(fact: str, offered: list[str], hint: str | None = None) -> ColumnNeeded:
    choices = listed([repr(name[:80]) for name in offered], 40, either=True)
    advice = say("Choose one with --column: {columns}. Repeat it to join several.", columns=choices)
    return ColumnNeeded(advise(fact, sentences(advice, hint), "column"), offered)


def _check_text(file: str, fields: list[Field], chosen: list[Field], offered: list[str]) -> None:
    if name := next((field.name for field in chosen if field.is_integers), None):
        fact = say("{file} has token ids or other numbers in {name!r}, not text.", file=file, name=name)
        if any(field.has_letters and not field.is_integers for field in fields):
            raise column_needed(fact, offered)
        raise ColumnNeeded(sentences(fact, say("Decode them first, or give the original text.")), offered)


def _find_named(fields: list[Field], name: str) -> list[Field]:
    return (
        [field for field in fields if field.name == name]
        or [field for field in fields if fold_name(field.name) == fold_name(name).removeprefix("[].")]
        or [field for field in fields if str(field.position) == name.strip()]
    )


def _by_usual_name(fields: list[Field]) -> list[Field]:
    outer = [field for field in fields if not field.repeats and PathStep.EACH not in field.path]
    chats = [f for f in outer if f.is_chat and fold_name(f.name).rpartition(".")[2] in CHAT_NAMES]
    return _find_named(outer, "text") or [field for field in chats if field.position] or chats


def _by_content(fields: list[Field]) -> list[Field]:
    own = [field for field in fields if not field.repeats]
    if len(own) == 1:
        return own
    if phrases := [field for field in own if field.is_mostly_phrases and not field.is_integers]:
        # A title is not the text where the lists under it hold more.
        likely = [field for field in phrases if PathStep.EACH not in field.path]
        return likely if 2 * sum(f.size for f in likely) >= sum(f.size for f in phrases) else phrases
    ids = [field for field in own if field.is_integers and _IDS_NAME.search(field.name)]
    lettered = [field for field in own if field.has_letters]
    likely = [field for field in lettered if PathStep.EACH not in field.path]
    return ids[:1] or likely or lettered or [field for field in own if field.is_integers][:1]


def _note_rest_of_request(file: str, fields: list[Field], chosen: list[Field], notes: Notes) -> None:
    """Note a request's tools and system prompt, which stand beside the messages that are read."""
    if not chosen:
        return
    parents = "|".join(re.escape(field.name[: field.name.rfind(".") + 1]) for field in chosen)
    beside = re.compile(rf"({parents})(tools|functions|system|system_prompt)\b")
    found = (beside.match(field.name) for field in fields if field.size)
    unread = dict.fromkeys(m[0] for m in found if m and all(m[0] != field.name for field in chosen))

    def describe(files: str) -> Message:
        columns = listed(map(repr, unread))
        fact = say(
            "Left out {columns} of {files}, which the model receives too.", columns=columns, files=files
        )
        return advise(fact, say("Give --column the whole request, or leave it out."), "column")

    if unread:
        notes.omit(file, describe)


def _note_choice(file: str, fields: list[Field], text: Field, has_late_values: bool, notes: Notes) -> None:
    others = [field for field in fields if field is not text and not field.repeats]
    if others and not text.is_chat:
        notes.add(file, partial(_describe_choice, text.name))
    if unread := {field.name: field.size for field in others if field.has_phrases}:
        notes.omit_fields(file, None if has_late_values else text.size, unread)


def _describe_choice(column: str, files: str) -> Message:
    fact = say("Read the column {column!r} of {files}.", column=column, files=files)
    return advise(fact, say("--column chooses another."), "column")


def _describe_chat(column: str, files: str) -> Message:
    fact = say(
        "Read each conversation in {files} (column {column!r}) as one document: the text of its messages, "
        "without roles, images or tool calls.",
        column=column,
        files=files,
    )
    return advise(fact, say("measure --chat counts it as a model receives it."), "chat")
