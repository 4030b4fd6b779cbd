"""Every decision about one file: its format, encoding, unit and column, and where it splits."""

import os
import re
from dataclasses import replace

from ..errors import TokenloupeError
from . import delimited, excel, json_records, parquet
from .decoding import detect_encoding, is_guess, splits_at_newline
from .limits import MAX_DOCUMENT_BYTES, too_long
from .model import Format, NotText, Part, ReadOptions
from .notes import Notes, printable
from .streams import HEAD_BYTES, compression_of, expanded_head, located

_COMPRESSED = (".gz", ".gzip", ".zst", ".zstd")
_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".txt", ".text", ".log"), "text"),
    **dict.fromkeys((".jsonl", ".ndjson", ".jsonlines"), "jsonl"),
    **dict.fromkeys((".tsv", ".tab"), "tsv"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    ".json": "json",
    ".csv": "csv",
}
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_PARQUET_MAGIC = re.compile(rb"PAR1[\x00-\x1f]")
_JSON_OPENING = re.compile(r'\s*(\[\s*(\{\s*"|"[^\n]*"\s*[,\]])|\{\s*"[^\n]*"\s*:)')
_GIT_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def extension(name: str) -> str:
    """In lower case, and without the compression's."""
    stem, suffix = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if suffix in _COMPRESSED else suffix


def is_source_file(name: str) -> bool:
    return extension(name) not in _FORMATS and not name.lower().endswith(_COMPRESSED)


def plan_file(
    path: str,
    name: str,
    options: ReadOptions,
    notes: Notes,
    part_bytes: int,
    *,
    in_folder: bool = False,
    as_source: bool = False,
) -> tuple[list[Part], list[str]]:
    """A file's parts and its columns. A source file is text whatever it holds, by default one document."""
    name = printable(name)
    with located(Part(path, 0, name)), open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        head = file.read(min(size, HEAD_BYTES))
    part = Part(path, size, name, compression=compression_of(head))
    with located(part):
        if part.compression:
            head = expanded_head(part)
        stated = "text" if as_source else _FORMATS.get(extension(name))
        if not as_source and (binary := _binary_format(name, head, stated)):
            part = replace(part, format=binary)
        else:
            part = _text_part(part, head, stated, options, notes, in_folder)
        if as_source and "\0" in head.decode(str(part.encoding), "replace"):
            raise NotText(f"{name} is a binary file.")
        if part.format == "text":
            return _split(_with_unit(part, options, notes, as_source), part_bytes), []
        if options.unit in ("line", "paragraph"):
            notes.add("Read each record of", name, " as one document; --unit applies to plain text only.")
        if part.format == "parquet":
            return parquet.plan(part, options.column, notes, part_bytes)
        reader = {"excel": excel.plan, "csv": delimited.plan, "tsv": delimited.plan}.get(
            part.format, json_records.plan
        )
        part, columns = reader(part, options.column, notes)
        return _split(part, part_bytes), columns


def _binary_format(name: str, head: bytes, stated: Format | None) -> Format | None:
    if head.startswith(_GIT_LFS_POINTER):
        raise TokenloupeError(f"{name} is a Git LFS pointer, not the data. Fetch it with `git lfs pull`.")
    if stated == "parquet" or _PARQUET_MAGIC.match(head):
        return "parquet"
    unnamed_workbook = head.startswith(_WORKBOOK_MAGIC) and b"xl/work" in head
    return "excel" if stated == "excel" or unnamed_workbook else None


def _text_part(
    part: Part, head: bytes, stated: Format | None, options: ReadOptions, notes: Notes, in_folder: bool
) -> Part:
    encoding = options.encoding
    if encoding is None or in_folder:
        detected = detect_encoding(head, whole=len(head) < HEAD_BYTES)
        if detected is None:
            raise NotText(
                f"{part.name} is a binary file. Give text, JSONL, JSON, CSV, TSV, Excel or Parquet, plain or "
                "compressed with gzip or zstd. If it is text after all, name its encoding with --encoding."
            )
        if encoding is None and is_guess(detected, head):
            notes.add("Read", part.name, f" as {detected}, which is a guess; --encoding overrides it.")
        encoding = encoding or detected
    text = head.decode(encoding, "replace").removeprefix("\ufeff")
    cr_lines = "\n" not in text and "\r" in text[: -1 if len(head) == HEAD_BYTES else None]
    found = _text_format(text.replace("\r", "\n") if cr_lines else text, stated, options, in_folder)
    if stated is None and found != "text":
        notes.add("Read", part.name, f" as {found.upper()}; --unit line reads it as plain text.")
    return Part(part.path, part.size, part.name, found, part.compression, encoding, cr_lines=cr_lines)


def _text_format(head: str, stated: Format | None, options: ReadOptions, in_folder: bool) -> Format:
    if stated in ("csv", "tsv"):
        return stated
    if stated in ("json", "jsonl"):
        return _json_format(head, stated)
    if options.column is not None and not (in_folder and stated == "text"):
        return _json_format(head, "json") if _JSON_OPENING.match(head) else "csv"
    if stated == "text" or options.unit is not None:
        return "text"
    if _JSON_OPENING.match(head):
        return _json_format(head, "json")
    return "csv" if delimited.has_text_header(head) else "text"


def _json_format(head: str, stated: Format) -> Format:
    """People name both kinds both ways, so the first line decides where it can."""
    first, _, rest = head.lstrip().partition("\n")
    if rest.strip() and json_records.is_json(first):
        return "jsonl"
    return "json" if first.startswith("[") or first.strip() == "{" else stated


def _with_unit(part: Part, options: ReadOptions, notes: Notes, as_source: bool) -> Part:
    unit = options.unit or ("document" if as_source else "line")
    if as_source and options.unit is None:
        notes.add("Read", part.name, " as one document each; --unit line cuts them into lines.")
    if options.column is not None:
        notes.add("Read", part.name, " as plain text, to which --column doesn't apply.")
    # CRLF can halve on the way in, and other encodings can shrink, so only a certain excess is refused here.
    if unit == "document" and part.encoding == "utf-8" and part.size > 2 * MAX_DOCUMENT_BYTES + 3:
        raise TokenloupeError(too_long(part.name, "Use --unit line to measure its lines."))
    return replace(part, unit=unit)


def _split(part: Part, part_bytes: int) -> list[Part]:
    by_line = part.format == "jsonl" or part.unit == "line"
    if part.size <= part_bytes or not by_line or part.compression or part.cr_lines:
        return [part]
    if not splits_at_newline(str(part.encoding)):
        return [part]
    return [
        replace(part, start=start, size=min(part_bytes, part.size - start))
        for start in range(0, part.size, part_bytes)
    ]
