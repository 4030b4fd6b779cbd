"""The secret that makes a visit the owner's. It lies beside their work, for their account alone."""

import os
import secrets
import stat
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

FILE_NAME = "secret"
_BYTES = 32


def owner_secret(folder: Path) -> str:
    """Read the secret. Make a new one where there is none, or where others could have read it.

    In a folder that can't be written, a secret lasts only as long as the caller keeps it.
    """
    path, new = folder / FILE_NAME, secrets.token_hex(_BYTES)
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(folder / f"{FILE_NAME}.lock"):
            kept = path.read_text("latin-1").strip() if path.is_file() and _is_private(path.stat()) else ""
            if len(kept) == len(new):
                return kept
            write_private(path, new)
    return new


def write_private(path: Path, text: str) -> None:
    path.unlink(missing_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
        file.write(text)


def _is_private(status: os.stat_result) -> bool:
    """Tell whether only the user can read a file. Windows keeps a user's data folder private itself."""
    return os.name == "nt" or (
        status.st_uid == os.getuid() and not status.st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    )
