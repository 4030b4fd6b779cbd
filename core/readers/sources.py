"""From what the user typed to the parts that hold its documents."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from ..errors import TokenloupeError
from ..text.messages import Message, fact_of, say, sentences
from .cells import fold_name
from .columns import column_needed
from .delimited import NO_DELIMITER
from .lines import canonical_encoding
from .listing import list_files
from .model import ColumnNeeded, NoRecords, NotText, Part, Preview, ReadOptions, ReadPlan, UnreadText
from .notes import Notes, printable
from .planning import extension, is_source_file, plan_file
from .reading import read
from .small_files import FolderPlanner

PART_BYTES = 32 << 20
_DEFAULTS = ReadOptions()
_BUNDLED_BYTES = 1 << 20
_ABOUT_FILES = ("readme", "licen", "copying", "citation", "changelog")  # Data sets have these too.
_CONFIG_EXTENSIONS = (".json", ".csv", ".tsv", ".tmx")

_Planned = tuple[list[Part], list[str], Notes]  # A file's parts, its columns, and where its notes went.


def plan_source(spec: str, options: ReadOptions = _DEFAULTS, *, part_bytes: int = PART_BYTES) -> ReadPlan:
    """Plan the reading of a file, a folder, a glob or "-" (standard input), in parts of about that size."""
    notes = Notes()
    files = _plan_files(spec, options, part_bytes, notes, each=False)
    parts = [part for own, _, _ in files for part in own]
    columns = next((columns for _, columns, _ in files if columns), [])
    name = printable("stdin" if spec == "-" else spec)
    parts = list(_bundle_runs(parts, part_bytes)) if len(files) > 1 else parts
    return ReadPlan(name, parts, notes.sentences(), columns)


def plan_each(spec: str, options: ReadOptions = _DEFAULTS) -> list[ReadPlan]:
    """Plan each file as `plan_source` would. The first plan says which files were left out."""
    listing = Notes()
    plans = [
        ReadPlan(parts[0].name, parts, notes.sentences(), columns)
        for parts, columns, notes in _plan_files(spec, options, PART_BYTES, listing, each=True)
    ]
    plans[0].notes.extend(listing.sentences())
    return plans


def preview(spec: str, options: ReadOptions = _DEFAULTS, limit: int = 20) -> Preview:
    """Return the first documents, and the choices made for the first table, or else for the first file."""
    source = plan_source(spec, options)
    documents, left_out = list[str](), UnreadText()
    for batch in (batch for part in source.parts for batch in read(part)):
        documents += batch.documents[: limit - len(documents)].to_pylist()
        left_out += batch.left_out
        if len(documents) == limit:
            break
    files = [file for part in source.parts for file in part.files]
    first = next((file for file in files if file.selection.names), files[0])
    notes, chosen = source.notes + left_out.notes(), list(first.selection.names)
    found = Preview(documents, source.columns, chosen, first.unit, first.encoding, first.format, notes)
    if first.format in ("csv", "tsv"):
        delimiter = None if first.delimiter == NO_DELIMITER else first.delimiter
        found = replace(found, delimiter=delimiter, quoting="minimal" if first.quoted else "none")
    return replace(found, header=options.header) if first.tables else found


def is_about_file(name: str) -> bool:
    return os.path.basename(name).lower().startswith(_ABOUT_FILES)


def _plan_files(
    spec: str, options: ReadOptions, part_bytes: int, listing: Notes, each: bool
) -> list[_Planned]:
    """Plan the files. With `each`, a file has notes of its own, and else they join the listing's."""
    if options.encoding is not None:
        options = replace(options, encoding=canonical_encoding(options.encoding))
    files, is_folder = list_files(spec, listing)
    if not is_folder:
        notes = Notes() if each else listing
        return [(*plan_file(files[0], options, notes, part_bytes), notes)]
    sources = {file.name for file in files if is_source_file(file.name)}
    notebooks = sum(file.name.lower().endswith(".ipynb") for file in files)
    code = notebooks + sum(not is_about_file(name) for name in sources)
    is_project = (
        not (options.describes_a_table or options.records) and code > len(files) - len(sources) - notebooks
    )
    planned, planner = [], FolderPlanner(options, part_bytes, listing)
    for file in files:
        if each:
            planner = FolderPlanner(options, part_bytes, Notes())
        try:
            as_source = file.name in sources or (is_project and _is_config(file, options))
            planned.append((*planner.plan(file, as_source), planner.notes))
        except NotText as error:
            listing.omit(file.name, _without_records if isinstance(error, NoRecords) else _binary)
        except ColumnNeeded as error:
            if not is_project:
                raise
            hint = say("For code alone, give a glob such as '**/*.py'.")
            raise column_needed(fact_of(error.message), error.columns, hint) from None
    if not planned:
        raise TokenloupeError(
            sentences(say("{path} holds no file with text.", path=spec), *listing.sentences())
        )
    return planned


def _binary(files: str) -> Message:
    return say("Left out as binary: {files}.", files=files)


def _without_records(files: str) -> Message:
    return say("Left out as plain text, which has no records: {files}.", files=files)


def _is_config(file: Part, options: ReadOptions) -> bool:
    """Tell whether a file among source code, such as package.json, is code too and not a table."""
    if extension(file.name) not in _CONFIG_EXTENSIONS:
        return False
    try:
        parts, _ = plan_file(file, options, Notes(), sys.maxsize, in_folder=True)
    except TokenloupeError:
        return True
    return not {"text", "messages"} & set(map(fold_name, parts[0].selection.names))


def _bundle_runs(parts: list[Part], bundle_bytes: int) -> Iterator[Part]:
    """Join runs of small files, which would otherwise cost a task and a batch each."""
    for small, run in groupby(parts, lambda part: part.size < _BUNDLED_BYTES):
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
    if len(members) == 1:
        return first
    return Part(first.path, size, first.name, "files", members=tuple(members), blanks=first.blanks)
