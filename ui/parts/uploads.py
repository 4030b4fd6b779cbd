"""Uploaded and pasted text as files that the readers can open."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from streamlit.runtime.uploaded_file_manager import UploadedFile

from core.errors import TokenloupeError
from core.text.messages import reword, say

from ..shell import limits
from ..shell.language import tr


class Spool:
    """A temporary folder that lasts as long as this object. A visitor's file name never becomes a path."""

    def __init__(self, files: Sequence[tuple[str, bytes]], *, keep_names: bool = False) -> None:
        """With `keep_names`, a file's name keeps its letters, digits, dots and dashes."""
        self._names: dict[str, str] = {}
        try:
            self._folder = tempfile.TemporaryDirectory(prefix="tokenloupe-upload-")
            for index, (name, data) in enumerate(files):
                suffixes = re.search(r"(\.[A-Za-z0-9]{1,10}){0,2}\Z", name)
                path = Path(self._folder.name, f"upload-{index:05}{suffixes[0] if suffixes else ''}")
                plain = re.sub(r"[^\w.-]+", "_", name)[-60:].strip(".")
                if keep_names and not (named := path.parent / plain).exists():
                    path = named
                path.write_bytes(data)
                self._names |= {str(path): name, path.name: name}
        except OSError as error:
            raise TokenloupeError(
                say("Can't hold the upload: {cause}. Free some disk space.", cause=error.strerror)
            ) from error
        self.spec = str(path) if len(files) == 1 else self._folder.name
        self._names[self._folder.name] = str(tr("The upload"))

    def restore_names(self, message: str) -> str:
        """Put the names that the visitor knows back into a message."""
        stored = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        return reword(message, partial(re.sub, stored, lambda found: self._names[found[0]]))

    @contextmanager
    def restore_names_in_errors(self) -> Iterator[None]:
        try:
            yield
        except TokenloupeError as error:
            error.args = (self.restore_names(error.message),)
            raise


def contents(files: Sequence[UploadedFile]) -> list[tuple[str, bytes]]:
    limit = limits.current().upload_megabytes
    if (size := sum(file.size for file in files)) > limit << 20:
        raise TokenloupeError(
            say(
                "These files are {size:,} MB, and an upload may be {limit} MB at most. "
                "`tokenloupe measure --save` on your own machine has no such limit.",
                size=size >> 20,
                limit=limit,
            )
        )
    return [(file.name, file.getvalue()) for file in files]
