"""The files that a folder, a glob, an archive or a pipe stands for."""

import atexit
import glob
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import IO

from ..errors import TokenloupeError
from ..text.messages import Message, prefix, say, sentences
from .archives import entries
from .excel import WORKBOOK_EXTENSIONS
from .limits import BATCH_BYTES, LINE_TOO_LONG, MAX_DOCUMENT_BYTES
from .model import Part
from .notes import Notes, hidden, printable
from .streams import locate_errors, unreadable

_DATASET_FILES = ("state.json", "dataset_info.json", "dataset_dict.json")


def list_files(spec: str, notes: Notes) -> tuple[list[Part], bool]:
    """List the files as parts that are yet to be planned, and say whether they are read as a folder's."""
    path = spec if os.path.exists(spec) else os.path.expanduser(spec)
    if spec == "-" or (os.path.exists(path) and not os.path.isdir(path)):
        name = printable("stdin" if spec == "-" else spec)
        files = _unzip(Part(_regular_file(path, name), 0, name), notes)
        return files, len(files) != 1
    is_folder = os.path.isdir(path)
    names = list(_folder_files(path, notes) if is_folder else _glob_files(path, notes))
    if not is_folder or any(map(os.path.islink, names)):
        names = _once_each(names, notes)
    files = []
    for name in _without_dataset_extras(names, notes):
        file = Part(os.path.abspath(name), 0, printable(name))
        files += _unzip(file, notes) if name.lower().endswith(".zip") else [file]
    return files, True


def _unzip(file: Part, notes: Notes) -> list[Part]:
    with locate_errors(file):
        with open(file.path, "rb") as opened:
            is_zip = opened.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
        if not is_zip or file.name.lower().endswith(WORKBOOK_EXTENSIONS):
            return [file]
        return [file] if (found := entries(file, notes)) is None else found


def _regular_file(path: str, name: str) -> str:
    if path == "-":
        return _spool(sys.stdin.buffer, name)
    if os.path.isfile(path):
        return os.path.realpath(path)
    try:
        with open(path, "rb") as pipe:
            return _spool(pipe, name)
    except OSError as error:
        raise unreadable(name, error) from error


def _folder_files(folder: str, notes: Notes) -> Iterator[str]:
    """Yield the files in order of name, so that every system gives the same documents in the same order."""
    try:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda entry: entry.name)
    except OSError as error:
        raise unreadable(folder, error) from error
    for entry in entries:
        if entry.name.startswith((".", "~$")):  # "~$" marks Excel's lock files.
            notes.omit(entry.path, hidden)
        elif entry.is_dir(follow_symlinks=False):
            yield from _folder_files(entry.path, notes)
        elif os.path.isfile(entry.path) if entry.is_symlink() else entry.is_file():
            yield entry.path
        else:
            notes.omit(entry.path, _not_followed)


def _glob_files(pattern: str, notes: Notes) -> Iterator[str]:
    matches = [] if "\0" in pattern else sorted(set(_matches(pattern, notes)))
    if not matches:
        problem = say(
            "There is no file or folder at {path}, and none matches it. Check the path.", path=pattern
        )
        raise TokenloupeError(sentences(problem, *notes.sentences()))
    # A recursive pattern that ends in a wildcard has already gone into each folder.
    has_entered = "**" in pattern and glob.has_magic(os.path.basename(os.path.normpath(pattern)))
    parents = {os.path.normpath(os.path.dirname(match)) for match in matches}
    for match in matches:
        if os.path.isfile(match):
            yield match
        elif not os.path.isdir(match):
            notes.omit(match, _not_followed)
        elif not has_entered:
            yield from _folder_files(match, notes)
        elif os.path.normpath(match) not in parents and os.listdir(match):
            notes.omit(match, _not_entered)


def _matches(pattern: str, notes: Notes) -> Iterator[str]:
    """Match as `glob.glob` does, except that "**" follows no link, since one can lead in a circle."""
    steps = pattern.replace(os.sep, "/").split("/")
    if "**" not in steps:
        yield from glob.glob(pattern)
        return
    at = steps.index("**")
    start, rest = "".join(f"{step}/" for step in steps[:at]), "/".join(steps[at + 1 :]) or "*"
    for top in glob.glob(start) if start else [""]:
        for folder, inside, _ in os.walk(top or "."):
            folder = folder if top else folder[2:]
            inside[:] = sorted(name for name in inside if not name.startswith("."))
            for link in filter(os.path.islink, (os.path.join(folder, name) for name in inside)):
                notes.omit(link, _not_followed)
            yield from _matches(os.path.join(glob.escape(folder), rest), notes)


def _not_followed(files: str) -> Message:
    return say("Left out as a link to a folder, a broken link or a special file: {files}.", files=files)


def _not_entered(files: str) -> Message:
    return say("Left out as a folder in which nothing matches: {files}.", files=files)


def _counted_already(files: str) -> Message:
    return say("Passed over as a link to a file that is counted already: {files}.", files=files)


def _about_dataset(files: str) -> Message:
    return say("Passed over as a data set's description or cache: {files}.", files=files)


def _once_each(names: list[str], notes: Notes) -> list[str]:
    """Keep each file once. Where links give it several names, its own stays."""
    real_folder = cache(os.path.realpath)

    def real_path(name: str) -> str:
        folder, base = os.path.split(name)
        return os.path.realpath(name) if os.path.islink(name) else os.path.join(real_folder(folder), base)

    paths = {name: real_path(name) for name in names}
    first: dict[str, str] = {}
    for name in sorted(paths, key=lambda name: paths[name] != os.path.abspath(name)):
        if first.setdefault(paths[name], name) != name:
            notes.add(name, _counted_already)
    return [name for name, path in paths.items() if first[path] == name]


def _without_dataset_extras(names: list[str], notes: Notes) -> Iterator[str]:
    """Leave out what `save_to_disk` writes about the data, and the copies of it that `map` leaves."""
    folders = {os.path.dirname(name) for name in names if name.endswith(".arrow")}
    listed = {folder: _dataset_files(folder) for folder in folders}
    for name in names:
        folder, base = os.path.split(name) if name.endswith((".json", ".arrow")) else ("", "")
        is_about = base in _DATASET_FILES and (folder in folders or base == "dataset_dict.json")
        if is_about or (base.endswith(".arrow") and listed[folder] and base not in listed[folder]):
            notes.add(name, _about_dataset)
        else:
            yield name


def _dataset_files(folder: str) -> list[str]:
    try:
        with open(os.path.join(folder, "state.json"), "rb") as state:
            return [file["filename"] for file in json.load(state)["_data_files"]]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _spool(stream: IO[bytes], name: str) -> str:
    """Copy a pipe to a file that lasts as long as the process, so that it splits and rereads like any."""
    try:
        handle, path = tempfile.mkstemp(prefix="tokenloupe-")
        atexit.register(_remove, path)
        with open(handle, "wb") as copy:
            copy.writelines(_bounded_lines(stream, name))
    except OSError as error:
        raise TokenloupeError(
            say(
                "Can't copy {file} to {folder}: {reason}. Set TMPDIR to a folder with room, or give a path.",
                file=name,
                folder=tempfile.gettempdir(),
                reason=error.strerror,
            )
        ) from error
    return path


def _bounded_lines(stream: IO[bytes], name: str) -> Iterator[bytes]:
    """Stop an endless line before it fills the disk. In a JSON array, a comma ends a record."""
    breaks, unbroken = list[bytes](), 0
    while chunk := stream.read(BATCH_BYTES):
        breaks = breaks or [b"\n", b"\r", *([b","] if b"[" in chunk[:8] else [])]
        last = max(map(chunk.rfind, breaks))
        unbroken = len(chunk) - last - 1 if last >= 0 else unbroken + len(chunk)
        if unbroken > 2 * MAX_DOCUMENT_BYTES:  # UTF-16 takes up to twice the bytes.
            raise TokenloupeError(prefix(name, LINE_TOO_LONG))
        yield chunk


def _remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)
