"""What all jobs have in common.

A job is a frozen dataclass whose fields are its options, each written as `Annotated[type, "help"]`. The
command's flags, the Python function's parameters and the manual's tables are all made from those fields.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, MISSING, dataclass, field, fields
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Protocol, Self, get_args, get_origin

from ..errors import TokenloupeError
from ..formats import FileChoices, Tokenizer
from ..progress import Progress, silent
from ..resolve.lookup import Resolver
from ..text.messages import is_omission, listed, prefix, say_count, templates_of
from ..text.tables import records

if TYPE_CHECKING:
    import pandas as pd


class LibraryTokenizer(Protocol):
    """A tokenizer of tiktoken, tokenizers or transformers."""

    def encode(self, *args: Any, **kwargs: Any) -> Any: ...


Row = dict[str, Any]
FileName = str | os.PathLike[str]
TokenizerName = FileName | Tokenizer | LibraryTokenizer
NOTES_OF_A_KIND = 3

Tokenizers = Annotated[
    TokenizerName | Sequence[TokenizerName],
    "Models, catalog ids, saved names, Hub ids, files or folders. Each gets a row.",
]
OneTokenizer = Annotated[TokenizerName, "A model, catalog id, saved name, Hub id, file or folder."]


@dataclass
class JobResult:
    rows: list[Row]
    shown: Sequence[str]  # The columns that matter most. JSON, CSV and frames have all that the rows have.
    caption: str
    notes: list[str] = field(default_factory=list)
    failure: TokenloupeError | None = None  # What went wrong after the rows were had, such as a save.
    failed_check: str | None = None  # Why a command that gates a pipeline exits with 1.
    saved_as: str | None = None
    product: Any = None  # What the job made besides its rows, for a page or a function that needs more.
    dtypes: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of_frame(cls, frame: "pd.DataFrame", shown: Sequence[str], caption: str, **more: Any) -> Self:
        return cls(records(frame), shown, caption, dtypes=dict(frame.dtypes), **more)

    @contextmanager
    def save_as(self, name: str) -> Iterator[None]:
        """Note how the save in this block went. If it fails, the user still gets the rows."""
        try:
            yield
        except TokenloupeError as error:
            self.failure = error
        else:
            self.saved_as = name


def nullable_counts(rows: Sequence[Row], names: Iterable[str]) -> dict[str, str]:
    """Give the `dtypes` that keep these columns whole numbers where they have nulls."""
    return {name: "Int64" for name in names if any(row.get(name, 0) is None for row in rows)}


@dataclass(frozen=True)
class Job(ABC):
    def __post_init__(self) -> None:
        for option in options_of(type(self)):
            value = getattr(self, option.name)
            if option.choices and value != option.default and value not in option.choices:
                choices = listed(option.choices, either=True)
                raise TokenloupeError(f"There is no {option.name} called {value!r}. Choose {choices}.")

    @abstractmethod
    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        """Refuse whatever can be refused without reading the text, and only then do the work."""


@dataclass(frozen=True, kw_only=True)
class SaveChoices:
    save: Annotated[str | None, "Keep the result under this name, and show it in the dashboard."] = None
    replace: Annotated[bool, "Let it take the place of other work of that name."] = False


@dataclass(frozen=True)
class LoadChoices(FileChoices):
    tokenizer: OneTokenizer
    _: KW_ONLY
    own_files: Annotated[
        bool,
        "For a model that only shares a catalog tokenizer's vocabulary, get its own files from the Hub. "
        "Its special tokens, BOS and EOS need them.",
    ] = False


class JobOption(NamedTuple):
    name: str
    type: Any
    help: str
    default: Any  # MISSING for one that must be given.
    is_positional: bool

    @property
    def choices(self) -> tuple[str, ...]:
        literals = [kind for kind in (self.type, *get_args(self.type)) if get_origin(kind) is Literal]
        return get_args(literals[0]) if literals else ()


@cache
def options_of(job_type: type) -> tuple[JobOption, ...]:
    """List a job's options: the positional ones, its own, and then those of each group that it inherits."""
    declared = {each.name: each for each in fields(job_type)}
    names = dict.fromkeys(
        name for group in job_type.__mro__ for name in getattr(group, "__annotations__", ())
    )
    in_order = [declared[name] for name in names if name in declared]
    options = []
    for each in sorted(in_order, key=lambda each: each.kw_only is True):
        type_, help_ = get_args(each.type)
        default = each.default if each.default_factory is MISSING else each.default_factory()
        options.append(JobOption(each.name, type_, help_, default, not each.kw_only))
    return tuple(options)


class Noted(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def notes(self) -> Sequence[str]: ...


def gather_notes(subjects: Iterable[Noted]) -> list[str]:
    """Say each note once, after the names of all that have it, and only a few of each kind.

    Every omission is said, since each names other text that is in no figure.
    """
    names: dict[str, list[str]] = {}
    for subject in subjects:
        for note in dict.fromkeys(subject.notes):
            names.setdefault(note, []).append(subject.name)
    kinds: dict[object, list[str]] = {}
    for note in names:
        kinds.setdefault(note if is_omission(note) else templates_of(note) or note, []).append(note)
    said: list[str] = []
    for notes in kinds.values():
        first = notes if len(notes) <= NOTES_OF_A_KIND + 1 else notes[:NOTES_OF_A_KIND]
        said += [prefix(listed(dict.fromkeys(names[note]), 3), note) for note in first]
        if more := len(notes) - len(first):
            said.append(
                say_count("{count:,} more note is like that.", "{count:,} more notes are like that.", more)
            )
    return said
