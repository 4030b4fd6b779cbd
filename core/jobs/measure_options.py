"""What `measure` takes, for plain text and for logs of requests alike."""

import math
import numbers
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar

from ..catalog import squeeze
from ..errors import TokenloupeError
from ..formats import FileChoices
from ..measuring.local import EngineChoice
from ..measuring.sources import Source, open_sources
from ..readers import ReadChoices
from ..text.messages import listed
from .counting import ScaleChoices, Sources
from .job import FileName, SaveChoices, Tokenizers

if TYPE_CHECKING:
    import pyarrow as pa

    from ..measuring.documents import DocumentFile

T = TypeVar("T")


@dataclass(frozen=True)
class MeasureOptions(SaveChoices, ScaleChoices, ReadChoices, FileChoices):
    sources: Annotated[
        Sources,
        "Corpus ids, files, folders or globs, or - for standard input. In Python also a table or a Corpus.",
    ]
    tokenizers: Tokenizers = ()
    _: KW_ONLY
    chat: Annotated[
        bool, "Count each record as a request, as each model receives it. With no -t, the log's own models."
    ] = False
    each: Annotated[bool, "Give a row for each file of a folder or glob."] = False
    window: Annotated[
        int | Mapping[str, int] | None,
        "Count what a context of this many tokens cuts off, BOS and EOS included. One for all, or by model.",
    ] = None
    price: Annotated[
        float | Mapping[str, float] | None, "The price of a million input tokens. One for all, or by model."
    ] = None
    cached_price: Annotated[
        float | Mapping[str, float] | None, "With --chat: the price of a million cached input tokens."
    ] = None
    output_price: Annotated[
        float | Mapping[str, float] | None, "With --chat: the price of a million output tokens."
    ] = None
    cache_minutes: Annotated[
        int | None, "With --chat: how long a prefix stays cached unused. The default is 5."
    ] = None
    by: Annotated[
        Literal["part", "tool", "change"] | None,
        "With --chat: give a row for each part of the input, each tool, or each change that may save.",
    ] = None
    bos_eos: Annotated[
        bool | None, "Count the tokens around each document in every figure, or in none, even with a window."
    ] = None
    special: Annotated[bool, "Read text such as <|endoftext|> as that token, for text that is templated."] = (
        False
    )
    per_document: Annotated[
        FileName | None, "Write each document's place and counts to this .csv, .jsonl or .parquet file."
    ] = None
    engine: Annotated[EngineChoice, "reference uses only the makers' libraries. The counts are the same."] = (
        "auto"
    )

    def open_sources(self) -> list[Source]:
        reading = self.read_options(records=self.chat, places=self.chat or self.per_document is not None)
        if not (opened := open_sources(self.sources, reading, each=self.each)):
            raise TokenloupeError("Give at least one source.")
        return opened

    @contextmanager
    def document_file(
        self, sources: Sequence[Source], columns: "pa.Schema"
    ) -> Iterator["DocumentFile | None"]:
        if self.per_document is None:
            yield None
            return
        from ..measuring.documents import DocumentFile

        file = DocumentFile(self.per_document, columns)
        if file.path.exists() and any(os.path.samestat(file.path.stat(), each) for each in _inputs(sources)):
            raise TokenloupeError(
                f"{self.per_document} is among the files to measure, and --per-document would replace it. "
                "Give another name."
            )
        with file:
            yield file

    def by_model(
        self, option: str, names: Sequence[tuple[str, str | None]], checked: Callable[[str, Any], T]
    ) -> list[T | None]:
        """Give an option's value for each (model, tokenizer). Either may name it, and None names the rest."""
        given, flag = getattr(self, option), f"--{option.replace('_', '-')}"
        values = dict(given) if isinstance(given, Mapping) else {None: given}
        default, named = values.pop(None, None), {str(name): value for name, value in values.items()}
        known = {squeeze(name) for pair in names for name in pair if name}
        if strangers := [name for name in named if squeeze(name) not in known]:
            models = listed([model for model, _ in names], either=True)
            raise TokenloupeError(f"{flag} names {strangers[0]!r}, which is not measured. Name {models}.")
        loose = {squeeze(name): value for name, value in named.items()}
        found = [
            named.get(model, loose.get(squeeze(model), loose.get(squeeze(tokenizer or ""), default)))
            for model, tokenizer in names
        ]
        return [None if value is None else checked(flag, value) for value in found]


def as_window(flag: str, value: Any) -> int:
    if not isinstance(value, numbers.Integral) or isinstance(value, bool) or value < 1:
        raise TokenloupeError(f"{flag} takes a whole number of tokens from 1, such as 8192, not {value!r}.")
    return int(value)


def as_price(flag: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or not 0 <= float(value) < math.inf:
        raise TokenloupeError(f"{flag} takes the price of a million tokens, such as 1.25, not {value!r}.")
    return float(value)


def as_minutes(flag: str, value: Any) -> float:
    if not isinstance(value, numbers.Real) or not float(value) >= 0:
        raise TokenloupeError(f"{flag} takes a number of minutes, such as 60, not {value!r}.")
    return float(value)


def _inputs(sources: Sequence[Source]) -> Iterator[os.stat_result]:
    """Identify every file that is read. Standard input is copied first, but the shell may have opened it."""
    yield from map(os.stat, {file.path for source in sources for file in source.files})
    with suppress(OSError, ValueError, AttributeError):
        yield os.fstat(sys.stdin.fileno())
