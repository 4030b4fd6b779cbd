"""The files that lie beside a tokenizer, in its folder or its Hub repository."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from ..catalog import downloads
from ..errors import TokenloupeError
from ..formats.base import wrap_errors
from ..progress import Progress
from ..text.messages import say


@dataclass(frozen=True)
class Repository:
    """`sizes` has each file by its path inside, with / between the parts."""

    name: str
    sizes: Mapping[str, int]
    root: str  # The folder, or the subfolder of the Hub repository.
    hub: str | None = None
    revision: str | None = None

    @classmethod
    def in_folder(cls, name: str, folder: Path) -> "Repository":
        files = [path for pattern in ("*", "[!.]*/*") for path in folder.glob(pattern) if path.is_file()]
        return cls(name, {f.relative_to(folder).as_posix(): f.stat().st_size for f in files}, str(folder))

    @classmethod
    def on_hub(cls, address: str) -> "Repository":
        """List owner/name[/subfolder][@revision]."""
        path, _, revision = address.partition("@")
        owner, name, *inside = path.strip("/").split("/")
        commit, listing = downloads.hub_listing(f"{owner}/{name}", revision or None)
        root = "".join(f"{part}/" for part in inside)
        sizes = {
            file.removeprefix(root): size
            for file, size in listing.items()
            if file.startswith(root) and not {"..", "/"} & set(PurePosixPath(file).parts) and "\\" not in file
        }
        return cls(path, sizes, root, f"{owner}/{name}", commit)

    def read(self, name: str) -> bytes:
        """Get a small file."""
        if self.hub:
            file = self.root + name
            return downloads.fetch_hub(
                self.hub, file, revision=self.revision, sha256=None, what=self.name
            ).read_bytes()
        with self._wrap_read_errors(name):
            return Path(self.root, name).read_bytes()

    def json(self, name: str) -> Any:
        with self._wrap_read_errors(name):
            return json.loads(self.read(name))

    def paths(self, names: Sequence[str], progress: Progress) -> dict[str, Path]:
        """Get files of any size. The Hub's go to HF_HOME, where transformers finds them too."""
        if not self.hub:
            return {name: Path(self.root, name) for name in names}
        import huggingface_hub as hub
        from huggingface_hub.utils import tqdm

        held = {n: hub.try_to_load_from_cache(self.hub, self.root + n, revision=self.revision) for n in names}
        total, done = sum(self.sizes[name] for name in names if not isinstance(held[name], str)), 0
        check_space(Path(hub.constants.HF_HUB_CACHE), total)
        label = say("Downloading the weights of {model}", model=self.name)

        class Reporter(tqdm):
            """A hidden progress bar, which is the library's only hook into a transfer."""

            def __init__(self, **_: object) -> None:
                super().__init__(disable=True)

            def update(self, n: Any = 1) -> None:
                nonlocal done
                done += n
                progress(label, done, max(total, done))

        fault = say("Can't download the weights of {model}", model=self.name)
        with wrap_errors(fault, say("Try again, or download the model and give its folder.")):
            download = partial(hub.hf_hub_download, self.hub, revision=self.revision, tqdm_class=Reporter)
            return {name: Path(download(self.root + name)) for name in names}

    def _wrap_read_errors(self, name: str) -> Any:
        return wrap_errors(say("Can't read {file} of {model}", file=name, model=self.name), say("Repair it."))


def check_space(folder: Path, needed: int) -> None:
    existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if needed > (free := shutil.disk_usage(existing).free):
        raise TokenloupeError(
            say(
                "This needs {needed:,.0f} MB in {folder}, where {free:,.0f} MB is free. Free some space.",
                needed=needed / 1e6,
                folder=str(folder),
                free=free / 1e6,
            )
        )
