"""A zip archive as a folder of files, each of which can be read alone."""

import os
import struct
import zipfile
from typing import IO

from ..errors import TokenloupeError
from ..text.messages import say
from .limits import check_expansion
from .model import Part, damage_error
from .notes import Notes, hidden, printable

_DOCUMENT_MARKS = ("[Content_Types].xml", "mimetype", "content.xml")  # Workbooks are zip files too.
_ENCRYPTED = 1


def entries(file: Part, notes: Notes) -> list[Part] | None:
    """List the files inside, in order of name. Return None for a workbook or another document."""
    try:
        with zipfile.ZipFile(file.path) as archive:
            found = sorted(archive.infolist(), key=lambda entry: entry.filename.split("/"))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise damage_error(file.name, "zip", error) from error
    if any(entry.filename in _DOCUMENT_MARKS for entry in found) and not file.name.lower().endswith(".zip"):
        return None
    check_expansion(file.name, os.path.getsize(file.path), sum(entry.file_size for entry in found))
    files = []
    for entry in (entry for entry in found if not entry.is_dir()):
        name = printable(f"{file.name}/{entry.filename}")
        if any(
            step.startswith((".", "~$", "__MACOSX")) and step != "." for step in entry.filename.split("/")
        ):
            notes.omit(name, hidden)
        elif entry.flag_bits & _ENCRYPTED:
            raise TokenloupeError(say("{file} needs a password. Unpack the archive first.", file=name))
        else:
            files.append(Part(file.path, entry.compress_size, name, entry=entry))
    return files


def open_entry(file: IO[bytes], entry: zipfile.ZipInfo) -> IO[bytes]:
    """Open a file of a zip. `ZipFile.open` would read the archive's whole index again for each."""
    file.seek(entry.header_offset + 26)
    file.seek(sum(struct.unpack("<HH", file.read(4))), os.SEEK_CUR)  # Past its name and extra field.
    return zipfile.ZipExtFile(file, "r", entry)  # type: ignore[return-value]
