"""From whatever names a tokenizer to its files, and to the loaded tokenizer."""

import os
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from .. import catalog, paths
from ..catalog import blueprints
from ..catalog.names import SharedVocabulary
from ..catalog.tokenizer_files import TokenizerFiles, from_catalog
from ..errors import TokenloupeError
from ..formats import Settings, Tokenizer
from ..store import USER_STORE
from ..text.messages import say, sentences
from . import cache
from .origins import HUB_ID, from_hub, from_loaded, from_object, ignored_settings

if TYPE_CHECKING:
    from ..saved.workspace import Workspace

T = TypeVar("T")
FILE_SUFFIXES = (".json", ".model", ".txt", ".tiktoken", ".gguf", ".proto")
NO_SETTINGS = Settings()


@dataclass(frozen=True)
class Resolved:
    """A tokenizer under the name that the user gave."""

    model: str
    files: TokenizerFiles
    loaded: Tokenizer | None = None  # Where the user passed one.

    def load(self, *, keep: bool = True) -> Tokenizer:
        return self.loaded or cache.build(self.files, cache=keep)


@dataclass(frozen=True)
class Resolver:
    """Finds a name in one order: a path that holds a tokenizer, a saved name, the catalog, the Hub.

    With `known_only` it takes saved names and the catalog's alone, so a name from a link is safe with it.
    """

    folder: Path = field(default_factory=paths.data_dir)  # Of the saved work.
    known_only: bool = False

    @property
    def workspace(self) -> "Workspace":
        from ..saved.workspace import Workspace  # Most commands start quicker without DuckDB.

        return Workspace(self.folder)

    def saved_names(self) -> tuple[str, ...]:
        if not os.path.exists(store := self.folder / USER_STORE):
            return ()
        status = store.stat()
        return _saved_names(self, status.st_ino, status.st_mtime_ns)

    def migrate(self) -> None:
        """Bring an older store up to date, which marks its outdated figures. Reading its names does that."""
        self.saved_names()

    def model(self, given: Any) -> catalog.Model | None:
        """Find the catalog's model of this name, unless a path or a saved tokenizer takes precedence."""
        if not isinstance(given, str) or given.endswith(FILE_SUFFIXES) or self._is_users(given):
            return None
        return catalog.find_model(given)

    def entry(self, name: str) -> catalog.Entry | None:
        """Find the catalog's tokenizer that a name leads to."""
        return None if self._is_users(name) else catalog.find_tokenizer(name)

    def load(self, name: str, *, keep: bool = True) -> Tokenizer:
        """Load a tokenizer by name. Models that share one get the same object, with no notes of their own."""
        if entry := self.entry(name):
            return cache.build_entry(entry, cache=keep)
        return cache.build(self.locate(name), cache=keep)

    def load_strictly(self, given: Any, settings: Settings, *, own_files: bool = False) -> Tokenizer:
        """Load for a program, which reads no notes: whatever the tokenizer can't be trusted with raises."""
        files = self._locate(given, settings, own_files)
        loaded = cache.build(files)
        if why := ignored_settings(loaded, settings):
            raise TokenloupeError(why)
        if files.entry and (model := self.model(given)) and model.vocabulary_only:
            loaded = copy(loaded)
            advice = say("Load it with own_files=True, or load {tokenizer} itself.", tokenizer=files.name)
            loaded.special_refusal = sentences(SharedVocabulary.of(model), advice)
        return loaded

    def resolve(self, given: Any, settings: Settings = NO_SETTINGS, *, own_files: bool = False) -> Resolved:
        files = self.locate(given, settings, own_files=own_files)
        name = os.fspath(given) if isinstance(given, str | os.PathLike) else files.name
        return Resolved(name, files, given if isinstance(given, Tokenizer) else None)

    def resolve_all(self, given: Any, settings: Settings, *, own_files: bool = False) -> list[Resolved]:
        """Resolve one name or several, each once. An error names every one that failed."""
        found = each_or_all_errors(
            lambda one: self.resolve(one, settings, own_files=own_files), several(given)
        )
        return list({(each.model, each.files.blueprint.fingerprint): each for each in found}.values())

    def locate(
        self, given: Any, settings: Settings = NO_SETTINGS, *, own_files: bool = False
    ) -> TokenizerFiles:
        """Find a tokenizer's files. A command gives one `settings` to all its tokenizers, so none is refused.

        `own_files` gets the files of a model that only shares a catalog tokenizer's vocabulary from the Hub.
        """
        files = self._locate(given, settings, own_files)
        if files.entry and settings != NO_SETTINGS:
            return _add_notes(
                files, say("It keeps the catalog's settings. Those that you gave are for files.")
            )
        return files

    def _locate(self, given: Any, settings: Settings, own_files: bool) -> TokenizerFiles:
        if isinstance(given, TokenizerFiles):
            return given
        if isinstance(given, Tokenizer):
            return from_loaded(given)
        if not isinstance(given, str | os.PathLike):
            return from_object(given)
        name = os.fspath(given)
        if self._is_tokenizer_path(name) or (not isinstance(given, str) and self._exists(name)):
            return _over_catalog(_from_path(name, settings), given)
        if name in self.saved_names():
            return _over_catalog(self.workspace.locate(name), given)
        if isinstance(given, str) and (entry := catalog.tokenizers().get(name)):
            return from_catalog(entry)  # No need to read the models.
        if model := self.model(given):
            return _from_model(model, own_files)
        if self._exists(name):
            return _from_path(name, settings)
        if fact := catalog.why_unpublished(name):
            raise TokenloupeError(fact)
        if self.known_only:
            unknown = say("No model or saved tokenizer is called {name!r}.", name=name)
            raise TokenloupeError(sentences(unknown, catalog.nearest(name, self.saved_names())))
        if isinstance(given, str) and HUB_ID.fullmatch(name) and not name.endswith(FILE_SUFFIXES):
            try:
                return from_hub(name, settings)
            except TokenloupeError as error:
                no_folder = say("No folder has that name either.")
                error.args = (sentences(error.message, no_folder, catalog.nearest(name, cutoff=0.85)),)
                raise
        raise TokenloupeError(
            sentences(
                say("No tokenizer, file or folder is called {name!r}.", name=name),
                catalog.nearest(name, self.saved_names()),
                say("`tokenloupe list --models` shows the names."),
            )
        )

    def _is_users(self, name: str) -> bool:
        return self._is_tokenizer_path(name) or name in self.saved_names()

    def _exists(self, name: str) -> bool:
        return not self.known_only and bool(name.strip()) and os.path.exists(os.path.expanduser(name))

    def _is_tokenizer_path(self, name: str) -> bool:
        """Tell whether a path holds a tokenizer. A folder of results must not hide the model of its name."""
        return self._exists(name) and blueprints.holds_tokenizer(Path(os.path.expanduser(name)))


def from_own_files(model: catalog.Model) -> TokenizerFiles:
    """Get a model's own tokenizer and template from the Hub."""
    if not model.hub:
        raise TokenloupeError(say("No repository with the files of {model} is known.", model=model.name))
    return from_hub(model.hub, NO_SETTINGS)


def several(given: Any) -> list[Any]:
    """List one tokenizer or several. Some libraries' tokenizers can be iterated, but each can encode."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not hasattr(given, "encode") else [given]


def each_or_all_errors(find: Callable[[Any], T], names: Iterable[Any]) -> list[T]:
    """Find each name, or raise one error for all that failed, so that a user can mend them in one go."""
    found, errors = [], []
    for name in names:
        try:
            found.append(find(name))
        except TokenloupeError as error:
            errors.append(error)
    if len(messages := dict.fromkeys(error.message for error in errors)) > 1:
        raise TokenloupeError(sentences(*messages))
    if errors:
        raise errors[0]
    return found


@lru_cache(16)
def _saved_names(resolver: Resolver, *version: int) -> tuple[str, ...]:
    return tuple(resolver.workspace.tokenizer_names())


def _from_path(name: str, settings: Settings) -> TokenizerFiles:
    return TokenizerFiles(
        name, blueprints.from_path(Path(os.path.expanduser(name)), settings), is_from_path=True
    )


def _from_model(model: catalog.Model, own_files: bool) -> TokenizerFiles:
    if not (own_files and model.vocabulary_only):
        return _add_notes(from_catalog(catalog.tokenizers()[model.tokenizer]), *catalog.notes_on(model))
    try:
        return from_own_files(model)
    except TokenloupeError as error:
        advice = say(
            "Give a folder that holds them, or name {tokenizer} to use that one's.", tokenizer=model.tokenizer
        )
        need = say("Those need its own files.")
        raise TokenloupeError(sentences(SharedVocabulary.of(model), need, error.message, advice)) from error


def _over_catalog(files: TokenizerFiles, given: Any) -> TokenizerFiles:
    is_name = isinstance(given, str) and not given.endswith(FILE_SUFFIXES)
    if is_name and (entry := catalog.find_tokenizer(given)):
        return _add_notes(
            files, say("This is your own, and not the catalog's {tokenizer}.", tokenizer=entry.id)
        )
    return files


def _add_notes(files: TokenizerFiles, *notes: str) -> TokenizerFiles:
    return replace(files, notes=(*files.notes, *notes))
