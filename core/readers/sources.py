"""From what the user typed to the parts that hold its documents."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import get_args

from ..errors import TokenloupeError
from .decoding import canonical_encoding
from .listing import folder_files, glob_files, spooled
from .model import ColumnNeeded, NotText, Overlong, Part, Preview, ReadOptions, Source, Unit
from .notes import Notes, printable
from .planning import extension, is_source_file, plan_file
from .reading import read

_DEFAULTS = ReadOptions()
_SMALL_FILE_BYTES = 1 << 20
_ABOUT_FILES = ("readme", "licen", "copying", "citation", "changelog")  # Data sets have these too.
_CONFIG_EXTENSIONS = (".json", ".csv", ".tsv")


def open_source(spec: str, options: ReadOptions = _DEFAULTS, *, part_bytes: int = 32 << 20) -> Source:
    """Plan the reading of a file, a folder, a glob or "-" (standard input), in parts of about that size."""
    if options.unit not in (None, *get_args(Unit)):
        raise TokenloupeError(f"Unknown unit {options.unit!r}. Choose line, paragraph or document.")
    if options.encoding is not None:
        options = replace(options, encoding=canonical_encoding(options.encoding))
    notes = Notes()
    name = "stdin" if spec == "-" else spec
    path = spec if os.path.exists(spec) else os.path.expanduser(spec)
    if spec == "-" or (os.path.exists(path) and not os.path.isdir(path)):
        parts, columns = plan_file(_regular_file(path, name), name, options, notes, part_bytes)
    else:
        files = list(folder_files(path, notes)) if os.path.isdir(path) else glob_files(path, notes)
        parts, columns = _plan_folder(files, options, notes, part_bytes)
        if not parts:
            raise TokenloupeError(" ".join([f"{spec} holds no file with text.", *notes.sentences()]))
    return Source(printable(name), parts, sum(part.size for part in parts), notes.sentences(), columns)


def preview(spec: str, options: ReadOptions = _DEFAULTS, limit: int = 20) -> Preview:
    """The first documents, and the choices made for the first file."""
    source = open_source(spec, options)
    documents, overlong = list[str](), Overlong()
    for batch in (batch for part in source.parts for batch in read(part)):
        documents += batch.documents[: limit - len(documents)].to_pylist()
        overlong += batch.overlong
        if len(documents) == limit:
            break
    files = [file for part in source.parts for file in part.members or [part]]
    first = next((file for file in files if file.column is not None), files[0])
    notes = source.notes + overlong.notes()
    return Preview(documents, source.columns, first.column, first.unit, first.encoding, first.format, notes)


def _regular_file(path: str, name: str) -> str:
    if path == "-":
        return spooled(sys.stdin.buffer, name)
    if os.path.isfile(path):
        return os.path.realpath(path)
    try:
        with open(path, "rb") as pipe:
            return spooled(pipe, name)
    except OSError as error:
        raise TokenloupeError(f"Can't read {name}: {error.strerror}.") from error


def _plan_folder(
    files: list[str], options: ReadOptions, notes: Notes, part_bytes: int
) -> tuple[list[Part], list[str]]:
    sources = set(filter(is_source_file, files))
    code = [name for name in sources if not os.path.basename(name).lower().startswith(_ABOUT_FILES)]
    is_project = options.column is None and len(code) > len(files) - len(sources)
    parts, columns = list[Part](), list[str]()
    for name in files:
        path = os.path.abspath(name)
        try:
            as_source = name in sources or (is_project and _is_config(path, name, options))
            planned, names = plan_file(
                path, name, options, notes, part_bytes, in_folder=True, as_source=as_source
            )
            parts += planned
            columns = columns or names
        except NotText:
            notes.add("Left out as binary:", name, ".")
        except ColumnNeeded as error:
            if not is_project:
                raise
            raise ColumnNeeded(
                f"{error} For code alone, give a glob such as '**/*.py'.", error.columns
            ) from None
    return list(_bundled(parts, part_bytes)), columns


def _is_config(path: str, name: str, options: ReadOptions) -> bool:
    """Among source code, a package.json is code too, unless it has a column that says otherwise."""
    if extension(name) not in _CONFIG_EXTENSIONS:
        return False
    try:
        parts, _ = plan_file(path, name, options, Notes(), sys.maxsize, in_folder=True)
    except TokenloupeError:
        return True
    return str(parts[0].column).strip().casefold() not in ("text", "messages")


def _bundled(parts: list[Part], bundle_bytes: int) -> Iterator[Part]:
    """Join runs of small files, which would otherwise cost a task and a batch each."""
    for small, run in groupby(parts, lambda part: part.size < _SMALL_FILE_BYTES):
        if not small:
            yield from run
            continue
        held, size = list[Part](), 0
        for part in run:
            if held and size + part.size > bundle_bytes:
                yield _bundle(held, size)
                held, size = [], 0
            held.append(part)
            size += part.size
        yield _bundle(held, size)


def _bundle(members: list[Part], size: int) -> Part:
    first = members[0]
    return first if len(members) == 1 else Part(first.path, size, first.name, "files", members=tuple(members))
