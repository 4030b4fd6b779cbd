"""From a model's name to its tokenizer and its chat format."""

from dataclasses import dataclass, replace
from typing import Any

from .. import catalog, chat
from ..catalog.names import SharedVocabulary
from ..catalog.tokenizer_files import TokenizerFiles, from_catalog
from ..errors import TokenloupeError
from ..formats import Settings, Tokenizer
from ..text.messages import say, sentences
from .lookup import NO_SETTINGS, Resolver, from_own_files


@dataclass(frozen=True)
class ChatModel:
    """A model that we can't count, as its tokenizer is unpublished, has neither `files` nor `format`."""

    name: str  # As it was given.
    files: TokenizerFiles | None
    format: chat.ChatFormat | None
    name_notes: tuple[str, ...] = ()  # On what the name was taken for, or why it can't be counted.

    @property
    def notes(self) -> tuple[str, ...]:
        """Models of one family share a format, so say whose it is."""
        if self.format and self.files:
            return (*self.name_notes, self.format.note, *self.files.notes)
        return self.name_notes


def locate_model(resolver: Resolver, given: Any, settings: Settings = NO_SETTINGS) -> ChatModel:
    """Find the chat format of anything that names a tokenizer, or raise NoTemplate."""
    if isinstance(given, Tokenizer):
        return ChatModel(given.name, resolver.locate(given), chat.format_of(given))
    if (model := resolver.model(given)) is None:
        try:
            files = resolver.locate(given, settings)
        except TokenloupeError:
            if isinstance(given, str) and catalog.why_unpublished(given):
                note = say("Its tokenizer is unpublished, so only the usage in the log is shown.")
                return ChatModel(given, None, None, (note,))
            raise
        return _with_own_format(files)
    notes = tuple(note for note in catalog.notes_on(model) if not isinstance(note, SharedVocabulary))
    if model.chat:
        files = from_catalog(catalog.tokenizers()[model.tokenizer])
        return ChatModel(given, files, chat.catalog_format(model.chat), notes)
    if not model.hub or resolver.known_only:
        raise _no_template(given, model)
    try:
        files = from_own_files(model)
    except TokenloupeError as error:
        cause = say("Its own files can't be had: {cause}", cause=error)
        raise _no_template(given, model, cause) from error
    return replace(_with_own_format(files), name=given, name_notes=notes)


def _with_own_format(files: TokenizerFiles) -> ChatModel:
    return ChatModel(files.name, files, chat.own_format(files.name, files.blueprint))


def _no_template(name: str, model: catalog.Model, cause: str = "") -> chat.NoTemplate:
    kin = next((m.name for m in catalog.models() if m.tokenizer == model.tokenizer and m.chat), None)
    return chat.NoTemplate(
        sentences(
            say("No chat template is known for {name}.", name=name),
            SharedVocabulary.of(model) if model.vocabulary_only else None,
            cause,
            say(
                "Give a folder with its tokenizer and template, or name {kin} to count in that one's format.",
                kin=kin,
            )
            if kin
            else say("Give a folder with its tokenizer and template."),
        )
    )
