"""The files that a folder, a glob or a pipe stands for."""

import atexit
import glob
import os
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from ..errors import TokenloupeError
from .limits import BATCH_BYTES, MAX_DOCUMENT_BYTES, too_long
from .notes import Notes


def folder_files(folder: str, notes: Notes) -> Iterator[str]:
    """In order of name, so that every system gives the same documents in the same order."""
    try:
        with os.scandir(folder) as found:
            entries = sorted(found, key=lambda entry: entry.name)
    except OSError as error:
        raise TokenloupeError(f"Can't list {folder}: {error.strerror}.") from error
    for entry in entries:
        if entry.name.startswith((".", "~$")):  # "~$" marks Excel's lock files.
            notes.add("Left out as hidden:", entry.path, ".")
        elif entry.is_dir(follow_symlinks=False):
            yield from folder_files(entry.path, notes)
        elif os.path.isfile(entry.path) if entry.is_symlink() else entry.is_file():
            yield entry.path
        else:
            notes.add("Left out as a link to a folder, a broken link or a special file:", entry.path, ".")


def glob_files(pattern: str, notes: Notes) -> list[str]:
    matches = [] if "\0" in pattern else sorted(glob.glob(pattern, recursive=True))
    if not matches:
        raise TokenloupeError(
            f"There is no file or folder at {pattern}, and none matches it. Check the path."
        )
    files = []
    for match in matches:
        if os.path.isfile(match):
            files.append(match)
        elif not os.path.isdir(match):
            notes.add("Left out as a link to a folder, a broken link or a special file:", match, ".")
        elif "**" not in pattern:  # A recursive pattern has already gone into it.
            files.extend(folder_files(match, notes))
    return list(dict.fromkeys(files))


def spooled(stream: IO[bytes], name: str) -> str:
    """Copy a pipe to a file that lasts as long as the process, so that it splits and rereads like any."""
    try:
        handle, path = tempfile.mkstemp(prefix="tokenloupe-")
        atexit.register(_remove, path)
        with open(handle, "wb") as copy:
            copy.writelines(_bounded_lines(stream, name))
    except OSError as error:
        raise TokenloupeError(
            f"Can't copy {name} to {tempfile.gettempdir()}: {error.strerror}. "
            "Set TMPDIR to a folder with room, or give the file's path."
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
            raise TokenloupeError(too_long(f"A line of {name}", "Break it into shorter lines."))
        yield chunk


def _remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)
