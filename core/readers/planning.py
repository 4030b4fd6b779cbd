"""Every decision about one file: its format, encoding, unit and column, and where it splits."""

import os
import re
from dataclasses import replace
from functools import partial

from ..errors import TokenloupeError
from ..text.decoding import detect_encoding, is_guess
from ..text.messages import Message, advise, prefix, say
from . import columnar, delimited, excel, json_records, tmx
from .limits import MAX_DOCUMENT_BYTES, UNIT_TOO_LONG
from .lines import canonical_encoding, splits_at_newline
from .model import Format, NoRecords, NotText, Part, ReadOptions
from .notes import Notes, as_plain_text, as_records
from .streams import HEAD_BYTES, compression_of, expanded_head, lines_before, locate_errors, stamp_of

_COMPRESSED = (".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2")
_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".txt", ".text", ".log"), "text"),
    **dict.fromkeys((".jsonl", ".ndjson", ".jsonlines"), "jsonl"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys(excel.WORKBOOK_EXTENSIONS, "excel"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".arrow", ".arrows", ".feather"), "arrow"),
    ".ipynb": "notebook",
    ".json": "json",
    ".csv": "csv",
    ".tmx": "tmx",
}
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_MAGIC = re.compile(rb"PAR1[\x00-\x1f]")
_ARROW_MAGIC = re.compile(rb"ARROW1\0\0|\xff{4}..\0\0\x10\0\0\0", re.DOTALL)
_JSON_OPENING = re.compile(r'\s*(\[\s*(\{\s*"|"[^\n]*"\s*[,\]])|\{\s*"[^\n]*"\s*:)')
_MARKUP_OPENING = re.compile(r"\s*<(\?xml|!doctype|html|tmx)\b", re.IGNORECASE)
_TMX_ROOT = re.compile(r"<tmx[\s>]")
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w-]+)""")
_GIT_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_PLANNERS = {
    **dict.fromkeys(("jsonl", "json"), json_records.plan),
    **dict.fromkeys(("csv", "tsv"), delimited.plan),
    **dict.fromkeys(("parquet", "arrow"), columnar.plan),
    "excel": excel.plan,
    "tmx": tmx.plan,
}


def extension(name: str) -> str:
    """Return the extension in lower case, without the compression's."""
    stem, dot, suffix = name.lower().rpartition(".")
    if dot + suffix in _COMPRESSED:
        _, dot, suffix = stem.rpartition(".")
    return dot + suffix if dot and "/" not in suffix else ""


def without_extension(name: str) -> str:
    """Remove the extensions of format and compression. Any other, as in news.en, is part of the name."""
    for known in (_COMPRESSED, _FORMATS):
        stem, suffix = os.path.splitext(name)
        name = stem if suffix.lower() in known else name
    return name


def stated_format(name: str) -> Format | None:
    return _FORMATS.get(extension(name))


def is_source_file(name: str) -> bool:
    return extension(name) not in _FORMATS and not name.lower().endswith(_COMPRESSED)


def has_ranges(part: Part) -> bool:
    """Whether any range of its bytes can be read alone."""
    by_line = part.format == "jsonl" or part.unit == "line"
    return by_line and not part.is_packed and not part.cr_lines and splits_at_newline(str(part.encoding))


def plan_file(
    part: Part,
    options: ReadOptions,
    notes: Notes,
    part_bytes: int,
    in_folder: bool = False,
    as_source: bool = False,
) -> tuple[list[Part], list[str]]:
    """Return a file's parts and columns. A source file is text whatever it holds, by default one document."""
    with locate_errors(part):
        part, head = _with_head(part, options)
        stated = "text" if as_source else stated_format(part.name)
        if not as_source and (binary := _binary_format(part.name, head, stated)):
            part = replace(part, format=binary)
        else:
            part = _text_part(part, head, stated, options, notes, in_folder)
    if as_source and "\0" in head.decode(str(part.encoding), "replace"):
        raise NotText(say("{file} is a binary file.", file=part.name))
    if options.records and part.format in ("text", "notebook", "tmx"):
        raise NoRecords(
            say("{file} is plain text, with no records. Give JSONL, JSON or a table.", file=part.name)
        )
    with locate_errors(part):
        if part.format == "text":
            return _split(_with_unit(part, options, notes, as_source), part_bytes), []
        if options.unit in ("line", "paragraph"):
            notes.add(part.name, as_records)
        if part.format == "notebook":
            notes.add(part.name, _describe_notebook)
            return [part], []
        part, columns = _PLANNERS[part.format](part, options, notes)
        return _split(part, part_bytes), columns


def _with_head(part: Part, options: ReadOptions) -> tuple[Part, bytes]:
    """Return the file as it is on disk, and the start of what it holds."""
    with open(part.path, "rb") as file:
        stamp = stamp_of(file)
        head = expanded_head(part) if part.entry else file.read(min(stamp.size, HEAD_BYTES))
    part = replace(
        part,
        size=part.size if part.entry else stamp.size,
        compression=compression_of(head),
        stamp=stamp,
        places=options.places,
        blanks=options.blanks,
    )
    return part, expanded_head(part) if part.compression else head


def _binary_format(name: str, head: bytes, stated: Format | None) -> Format | None:
    if head.startswith(_GIT_LFS_POINTER):
        raise TokenloupeError(
            say("{file} is a Git LFS pointer, not the data. Fetch it with `git lfs pull`.", file=name)
        )
    if stated == "parquet" or _PARQUET_MAGIC.match(head):
        return "parquet"
    if stated == "arrow" or _ARROW_MAGIC.match(head):
        return "arrow"
    unnamed_workbook = head.startswith(_WORKBOOK_MAGIC) and b"xl/work" in head
    return "excel" if stated == "excel" or unnamed_workbook else None


def _text_part(
    part: Part, head: bytes, stated: Format | None, options: ReadOptions, notes: Notes, in_folder: bool
) -> Part:
    encoding = options.encoding
    if encoding is None or in_folder:
        detected = detect_encoding(head, whole=len(head) < HEAD_BYTES)
        if detected is None or (is_guess(detected) and "\0" in head.decode(detected, "replace")):
            fact = say(
                "{file} is a binary file. Give text, JSONL, JSON, CSV, TSV, TMX, Excel, Parquet or Arrow.",
                file=part.name,
            )
            raise NotText(advise(fact, say("If it is text, name its encoding with --encoding."), "encoding"))
        if encoding is None and is_guess(detected):
            if stated == "tmx" and (declared := _DECLARED_ENCODING.match(head)):
                detected = declared[1].decode()
            else:
                notes.add(part.name, partial(_describe_guess, detected))
        encoding = encoding or canonical_encoding(detected)
    text = head.decode(encoding, "replace").removeprefix("\ufeff")
    cr_lines = "\n" not in text and "\r" in text[: -1 if len(head) == HEAD_BYTES else None]
    found = _text_format(text.replace("\r", "\n") if cr_lines else text, stated, options, in_folder)
    if stated is None and found != "text":
        notes.add(part.name, partial(_describe_format, found))
    elif stated is None and options.unit is None and _MARKUP_OPENING.match(text):
        notes.add(part.name, lambda files: say("Read {files} as plain text, markup included.", files=files))
    return replace(part, format=found, encoding=encoding, cr_lines=cr_lines)


def _text_format(head: str, stated: Format | None, options: ReadOptions, in_folder: bool) -> Format:
    if stated in ("csv", "tsv", "tmx"):
        return stated
    if stated == "notebook":
        return "json" if options.columns and not in_folder else stated
    if stated in ("json", "jsonl"):
        return _json_format(head, stated)
    if stated is None and options.unit is None and _MARKUP_OPENING.match(head) and _TMX_ROOT.search(head):
        return "tmx"
    if not (in_folder and stated == "text"):
        if (options.describes_a_table or options.records) and _JSON_OPENING.match(head):
            return _json_format(head, "json")
        if options.describes_a_table:
            return "csv"
    if stated == "text" or options.unit is not None:
        return "text"
    if _JSON_OPENING.match(head):
        return _json_format(head, "json")
    return "csv" if delimited.has_text_header(head) else "text"


def _json_format(head: str, stated: Format) -> Format:
    """Tell JSON from JSONL by the first line where it can, since people name both kinds both ways."""
    first, _, rest = head.lstrip().partition("\n")
    if rest.strip() and json_records.is_json(first):
        return "jsonl"
    return "json" if first.startswith("[") or first.strip() == "{" else stated


def _with_unit(part: Part, options: ReadOptions, notes: Notes, as_source: bool) -> Part:
    unit = options.unit or ("document" if as_source else "line")
    if as_source and options.unit is None:
        notes.add(part.name, _describe_source)
    if options.columns:
        notes.add(part.name, as_plain_text)
    # CRLF can halve on the way in, and other encodings can shrink, so only a certain excess is refused here.
    if unit == "document" and part.encoding == "utf-8" and part.size > 2 * MAX_DOCUMENT_BYTES + 3:
        raise TokenloupeError(prefix(part.name, UNIT_TOO_LONG))
    return replace(part, unit=unit, has_default_unit=options.unit is None and not as_source)


def _describe_notebook(files: str) -> Message:
    return say("Read each cell of {files} as one document, without outputs or images.", files=files)


def _describe_guess(encoding: str, files: str) -> Message:
    fact = say("Read {files} as {encoding}, which is a guess.", files=files, encoding=encoding)
    return advise(fact, say("--encoding overrides it."), "encoding")


def _describe_format(found: Format, files: str) -> Message:
    fact = say("Read {files} as {format}.", files=files, format=found.upper())
    return advise(fact, say("--unit line reads it as plain text."), "unit")


def _describe_source(files: str) -> Message:
    fact = say("Read {files} as one document each.", files=files)
    return advise(fact, say("--unit line cuts them into lines."), "unit")


def _split(part: Part, part_bytes: int) -> list[Part]:
    if part.row_groups and not part.is_packed:
        return columnar.split(part, part_bytes)
    if part.size <= part_bytes or not has_ranges(part):
        return [part]
    parts = list[Part]()
    for start in range(0, part.size, part_bytes):
        piece = replace(part, start=start, size=min(part_bytes, part.size - start))
        is_counted = part.places and parts
        parts.append(replace(piece, lines_before=lines_before(piece, parts[-1])) if is_counted else piece)
    return parts
