"""A row for each document and tokenizer, written to a file as the counts arrive."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet

from ..errors import TokenloupeError
from ..readers import Batch
from ..readers.notes import printable
from ..text.drafts import replace_atomically
from ..text.tables import csv_cell

_LABELS = {
    "corpus": pa.string(),
    "file": pa.string(),
    "line": pa.int64(),
    "model": pa.string(),
    "tokenizer": pa.string(),
}
CHAT_COLUMNS = pa.schema(
    _LABELS | {"tokens": pa.int64(), "template_tokens": pa.int64(), "refusal": pa.string()}
)


def text_columns(*, with_length: bool) -> pa.Schema:
    """Give the columns for plain text. `length` is what a window must hold: the tokens, BOS and EOS."""
    counts = ["bytes", "chars", "tokens", *["length"] * with_length]
    return pa.schema(_LABELS | dict.fromkeys(counts, pa.int64()))


class ModelCounts(NamedTuple):
    """Where a model's counts come from. Several models may share a tokenizer."""

    model: str
    tokenizer: str
    place: int  # Among the tokenizers that are counted.
    bos_eos: int
    in_tokens: bool  # Whether `tokens` includes BOS and EOS.


class DocumentFile:
    """Writes CSV, JSONL or Parquet, as its name says. The file appears only once it is complete."""

    def __init__(self, path: str | os.PathLike[str], columns: pa.Schema) -> None:
        self.corpus = ""  # The name of the source that is being read.
        self.models: Sequence[ModelCounts] = ()
        self._name, self._columns = os.fspath(path), columns
        if (suffix := Path(path).suffix.lower()) not in _WRITERS:
            raise TokenloupeError(
                f"--per-document needs a name that ends in .csv, .jsonl or .parquet, not {self._name!r}."
            )
        self._writer_type = _WRITERS[suffix]
        self.path = Path(os.path.realpath(os.path.expanduser(path)))

    def __enter__(self) -> Self:
        with self._explain_errors(), ExitStack() as opened:
            is_special = self.path.exists() and not self.path.is_file()  # A pipe or a device must stay one.
            file = opened.enter_context(
                open(self.path, "wb") if is_special else replace_atomically(self.path)
            )
            self._writer = opened.enter_context(closing(self._writer_type(file, self._columns)))
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        with self._explain_errors():
            self._opened.__exit__(*error)

    def add(self, rows: pa.Table) -> None:
        named = rows.add_column(0, "corpus", pa.repeat(printable(self.corpus), len(rows)))
        with self._explain_errors():
            self._writer.write_table(named.cast(self._columns))

    def add_counts(self, batch: Batch, lengths: Sequence[np.ndarray]) -> None:
        self.add_by_model(text_rows(batch, lengths))

    def add_by_model(self, counts: pa.Table) -> None:
        """Turn the rows of `text_rows` into one for each document and model."""
        tables = []
        for each in self.models:
            tokens = counts[str(each.place)]
            length = pc.add(tokens, each.bos_eos)
            own = {
                "model": each.model,
                "tokenizer": each.tokenizer,
                "tokens": length if each.in_tokens else tokens,
                "length": length,
            }
            columns = {name: counts[name] for name in counts.column_names} | own
            tables.append({name: columns[name] for name in self._columns.names[1:]})
        self.add(_interleave(len(counts), tables))

    @contextmanager
    def _explain_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TokenloupeError(
                f"Can't write {self._name}: {error.strerror or error}. Give --per-document a place that "
                "you can write to, with enough free space."
            ) from error


def text_rows(batch: Batch, lengths: Sequence[np.ndarray]) -> pa.Table:
    """Give a row for each document, with a column of tokens for each tokenizer, named by its place."""
    sizes = {"bytes": pc.binary_length(batch.documents), "chars": pc.utf8_length(batch.documents)}
    return pa.table(_places(batch) | sizes | {str(place): own for place, own in enumerate(lengths)})


def interleave(batch: Batch, columns: Sequence[Mapping[str, Any]]) -> pa.Table:
    """Join each model's columns in the order of the documents. A string stands for a whole column."""
    places = _places(batch)
    return _interleave(len(batch.lines), [places | dict(own) for own in columns])


def _places(batch: Batch) -> dict[str, Any]:
    return {"file": pa.array(batch.files, pa.string()), "line": batch.lines}


def _interleave(count: int, columns: Sequence[Mapping[str, Any]]) -> pa.Table:
    tables = [
        pa.table(
            {
                name: pa.repeat(printable(values), count) if isinstance(values, str) else values
                for name, values in own.items()
            }
        )
        for own in columns
    ]
    return pa.concat_tables(tables).take(np.arange(count * len(tables)).reshape(len(tables), -1).T.ravel())


class _Csv(csv.CSVWriter):
    """Keeps a spreadsheet from running a name as a formula."""

    def write_table(self, rows: pa.Table) -> None:
        for index, column in enumerate(rows.columns):
            if column.type == pa.string():
                names = pc.unique(column)
                safe = pa.array(map(csv_cell, names.to_pylist()), pa.string())
                rows = rows.set_column(index, rows.field(index), safe.take(pc.index_in(column, names)))
        super().write_table(rows)


class _JsonLines:
    def __init__(self, file: BinaryIO, columns: pa.Schema) -> None:
        self._file, self._encode = file, json.JSONEncoder(ensure_ascii=False).encode

    def write_table(self, rows: pa.Table) -> None:
        for batch in rows.to_batches(10_000):
            self._file.write("".join(self._encode(row) + "\n" for row in batch.to_pylist()).encode())

    def close(self) -> None:
        self._file.flush()


_WRITERS: dict[str, Any] = {".csv": _Csv, ".jsonl": _JsonLines, ".parquet": parquet.ParquetWriter}
