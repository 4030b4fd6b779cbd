"""Put new files in a folder, so that nothing in it is lost and a killed run can be finished.

The files are written to a hidden folder inside it. A journal then marks them as complete, and names the
backup folder for what they displace. The next run finishes a swap that has a journal, and clears one that
hasn't.
"""

import json
import os
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from ..errors import TokenloupeError
from ..progress import SAVING, Progress, silent
from ..text.messages import advise, listed, say, sentences
from .outputs import MODEL_CONFIG, TOKENIZER_FILES, Files
from .repository import check_space

STAGING, JOURNAL = ".tokenloupe-staging", "journal.json"
# An earlier model's, which a loader might take in place of the new weights or read with them.
MODEL_FILES = (
    *("*.safetensors", "*.index.json", "pytorch_model*.bin", "*.onnx", "*.gguf", "*.h5", "*.msgpack", "onnx"),
    *("openvino", "generation_config.json", "adapter_config.json"),
    *("modules.json", "sentence_bert_config.json"),
)


@dataclass(frozen=True)
class OutputFolder:
    path: Path
    replace: bool = False
    inputs: Collection[Path] = ()  # Files that stay where they are, whatever they are called.
    for_model: bool = False

    def prepare(self) -> list[str]:
        """Deal with what a killed run left, and refuse early what `write` would refuse."""
        notes = []
        with self._wrap_write_errors():
            existing = next(p for p in (self.path, *self.path.absolute().parents) if os.path.lexists(p))
            if not existing.is_dir() or not os.access(existing, os.W_OK):
                fact = say("{path} is not a folder that can be written to.", path=str(existing))
                raise TokenloupeError(advise(fact, say("Give --output another."), "--output"))
            if (self.path / STAGING).exists():
                with self._claim_staging() as staging:
                    notes = self._finish_killed(staging)
            self._check_free(notes)
        return notes

    def files_to_move(self, names: Iterable[str]) -> list[str]:
        """List what must make way for files of these names. An input never does."""
        written = {name.partition("/")[0] for name in names}
        stale = (*TOKENIZER_FILES, *(MODEL_FILES if self.for_model else ()))
        present = sorted(os.listdir(self.path)) if self.path.is_dir() else []
        found = [name for name in present if name in written or any(fnmatch(name, each) for each in stale)]
        if clashes := [name for name in found if name in written and self._holds_input(name)]:
            fact = say(
                "{file} is an input, and the result has a file of that name.",
                file=str(self.path / clashes[0]),
            )
            raise TokenloupeError(advise(fact, say("Give --output another folder."), "--output"))
        return [name for name in found if not self._holds_input(name)]

    def files_that_stay(self, names: Collection[str]) -> Files:
        """The files that will lie beside these, and that `AutoTokenizer` reads with them."""
        read = {MODEL_CONFIG, *filter(lambda name: name.endswith((".json", ".jinja")), TOKENIZER_FILES)}
        with self._wrap_write_errors():
            kept = [self.path / name for name in read - {*names, *self.files_to_move(names)}]
            return {path.name: path.read_bytes() for path in kept if path.is_file()}

    def write(
        self,
        files: Mapping[str, bytes],
        write_more: Callable[[Path], object] | None = None,
        more_bytes: int = 0,
        progress: Progress = silent,
    ) -> list[str]:
        """Write all of the files or none. `write_more` adds large ones to the folder that it is given."""
        with self._wrap_write_errors():
            check_space(self.path, more_bytes + sum(map(len, files.values())))
            with self._claim_staging() as staging:
                notes = self._finish_killed(staging)
                self._check_free(notes)
                shutil.rmtree(new := staging / "new", ignore_errors=True)
                for name, data in files.items():
                    (new / name).parent.mkdir(parents=True, exist_ok=True)
                    (new / name).write_bytes(data)
                if write_more:
                    write_more(new)
                progress(SAVING, 1, 1)
                backups = (f"backup-{number}" for number in count(1))
                backup = next(name for name in backups if not os.path.lexists(self.path / name))
                journal = {"backup": backup, "displaced": self.files_to_move(os.listdir(new))}
                (staging / "draft").write_text(json.dumps(journal))
                (staging / "draft").replace(staging / JOURNAL)
                return notes + self._swap(staging)

    def _check_free(self, notes: list[str]) -> None:
        if not self.replace and self.path.is_dir() and set(os.listdir(self.path)) - {STAGING}:
            fact = sentences(*notes, say("{folder} is not empty.", folder=str(self.path)))
            advice = say("Choose another folder, or add --replace, which keeps a backup of what it replaces.")
            raise TokenloupeError(advise(fact, advice, "--replace"))

    def _finish_killed(self, staging: Path) -> list[str]:
        if not (staging / JOURNAL).exists():
            return []
        finished = say(
            "An earlier run was stopped while it wrote {folder}, and is now finished.", folder=str(self.path)
        )
        return [finished, *self._swap(staging)]

    def _swap(self, staging: Path) -> list[str]:
        """Carry out the journal from wherever it stopped. On a failure, undo what this run has moved."""
        journal = json.loads((staging / JOURNAL).read_text())
        backup, waiting = self.path / Path(journal["backup"]).name, sorted(os.listdir(staging / "new"))
        moved_out = set(os.listdir(backup)) if backup.exists() else set()
        in_the_way = {*waiting, *(set(journal["displaced"]) - moved_out)} & set(os.listdir(self.path))
        moves = [(self.path / name, _free_path(backup / name)) for name in sorted(in_the_way)]
        moves += [(staging / "new" / name, self.path / name) for name in waiting]
        done = []
        try:
            for source, target in moves:
                target.parent.mkdir(exist_ok=True)
                done.append((source, target))
                source.rename(target)
        except BaseException:
            for source, target in reversed(done):
                if not os.path.lexists(source):
                    os.replace(target, source)
            if not moved_out:
                (staging / JOURNAL).unlink()
                with suppress(OSError):
                    backup.rmdir()
            raise
        (staging / JOURNAL).unlink()
        if not backup.exists():
            return []
        return [
            say("Moved {files} to {folder}.", files=listed(sorted(os.listdir(backup)), 8), folder=str(backup))
        ]

    def _holds_input(self, name: str) -> bool:
        entry = self.path.resolve() / name
        places = (p for path in self.inputs for p in (path.resolve(), path.parent.resolve() / path.name))
        return any(place.is_relative_to(entry) for place in places)

    @contextmanager
    def _claim_staging(self) -> Iterator[Path]:
        """Give the hidden folder to one run at a time. It stays only while a swap is unfinished."""
        staging, is_new = self.path / STAGING, not self.path.exists()
        staging.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(staging / "lock").acquire(timeout=0)
        except Timeout as error:
            raise TokenloupeError(say("Another run is writing {folder}.", folder=str(self.path))) from error
        try:
            with lock:
                yield staging
        finally:
            if not (staging / JOURNAL).exists():
                shutil.rmtree(staging)
                if is_new and not os.listdir(self.path):
                    self.path.rmdir()

    @contextmanager
    def _wrap_write_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise TokenloupeError(
                say(
                    "Can't write {folder}: {cause}. Free some space, or choose another folder.",
                    folder=str(self.path),
                    cause=error.strerror,
                )
            ) from error


def _free_path(path: Path) -> Path:
    return _free_path(path.with_name(f"{path.name}.newer")) if os.path.lexists(path) else path
