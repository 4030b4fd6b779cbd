"""What is slow to prepare from a catalog tokenizer, kept in the cache. The files are safe to delete.

Nothing is kept of a user's own tokenizer, which may be a visitor's upload.
"""

import hashlib
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from .. import paths


def read_or_make(name: str, make: Callable[[], bytes]) -> bytes:
    """Read the data of that name, or make and keep it. A file opens with its hash, so damage is seen."""
    path = paths.cache_dir() / "prepared" / name
    with suppress(OSError), path.open("rb") as file:
        digest, data = file.read(hashlib.sha256().digest_size), file.read()
        if hashlib.sha256(data).digest() == digest:
            return data
    data = make()
    with suppress(OSError):  # A cache that is full or read-only costs only time.
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(hashlib.sha256(data).digest() + data)
            draft.replace(path)
    return data
