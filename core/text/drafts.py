"""Replacing a file in one step."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import psutil


@contextmanager
def replace_atomically(path: Path) -> Iterator[BinaryIO]:
    """Write a hidden draft that takes the file's name and mode at the end. Clear those of killed runs."""
    prefix = f".{path.name}."
    for other in path.parent.iterdir():
        writer = other.name.removeprefix(prefix).removesuffix(".tmp")
        is_draft = other.name == f"{prefix}{writer}.tmp" and writer.isdecimal()
        if is_draft and not psutil.pid_exists(int(writer)):
            other.unlink(missing_ok=True)
    draft = path.with_name(f"{prefix}{os.getpid()}.tmp")
    try:
        with open(draft, "wb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
