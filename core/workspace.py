"""The user's own tokenizers and measurements: a store, and the tokenizers' files by hash beside it."""

import hashlib
import json
import os
import shutil
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from . import catalog, loading, paths
from .errors import TokenloupeError
from .formats import Blueprint, Settings, Tokenizer
from .loading import Located
from .store import USER_STORE, files, rows

if TYPE_CHECKING:
    from .measuring.results import Measurement

MAX_NAME_CHARS = 120


class NameInUse(TokenloupeError):
    """Saving would replace something else of that name."""


class Prepared(NamedTuple):
    row: rows.Row
    own: Blueprint | None  # None for the catalog's, whose files are not kept here.
    vocabulary: tuple[rows.Row, Mapping[str, int]] | None  # Statistics and overlaps, where no store has them.


@dataclass(frozen=True)
class Workspace:
    """Each change is one atomic write, so a crash or a full disk leaves what was saved before."""

    folder: Path = field(default_factory=paths.data_dir)

    @property
    def store(self) -> Path:
        return self.folder / USER_STORE

    def tokenizer_names(self) -> list[str]:
        return list(self._manifests())

    def locate(self, name: str) -> Located:
        manifest = self._manifests().get(name)
        if manifest is None:
            raise _not_saved("tokenizer", name)
        companions = {file: self._file(name, sha256) for file, sha256 in manifest["companions"].items()}
        data, settings = self._file(name, manifest["sha256"]), Settings(**manifest["settings"])
        blueprint = Blueprint(manifest["format"], manifest["file"], data, companions, settings)
        return Located(name, blueprint, None, manifest["revision"], manifest["source"])

    def prepare(self, tokenizers: Sequence[tuple[Located, Tokenizer]]) -> list[Prepared]:
        """What `save` needs of each tokenizer, so that the tokenizer itself can leave memory."""
        from .vocab.stats import overlaps, vocab_stats

        known: dict[str, str] = {}
        for path in (paths.SHIPPED_STORE, self.store):
            with files.reading(path) as db:
                known |= dict(rows.inventory(db)[1])
        prepared = []
        for located, tokenizer in tokenizers:
            vocabulary = None
            if known.get(located.name) != located.blueprint.fingerprint:
                known[located.name] = located.blueprint.fingerprint
                vocabulary = vocab_stats(tokenizer) | {"tokenizer": located.name}, overlaps(tokenizer, known)
            own = None if located.entry else located.blueprint
            prepared.append(Prepared(rows.tokenizer_row(located, tokenizer), own, vocabulary))
        return prepared

    def save(
        self,
        tokenizers: Sequence[Prepared],
        measurements: Sequence["Measurement"] = (),
        *,
        replace: bool = False,
    ) -> None:
        """Keep measurements with the tokenizers that they name, or tokenizers alone.

        The same documents, or the same tokenizer, under a name in use add to what is there.
        Different ones raise `NameInUse`, unless `replace` is set.
        """
        with files.writing(self.store) as db:
            stored = rows.column(db, "corpora", "corpus", "sha256")
            for corpus in (measurement.corpus for measurement in measurements):
                if corpus["rule"] is None:
                    check_name(corpus["corpus"], "corpus")
                    _check_free(corpus["corpus"], "corpus", stored, corpus["sha256"], replace)
            stored = rows.column(db, "tokenizer_files", "tokenizer", "fingerprint")
            for row, own, vocabulary in tokenizers:
                if own:
                    check_name(row["tokenizer"], "tokenizer")
                    _check_free(row["tokenizer"], "tokenizer", stored, row["fingerprint"], replace)
                rows.put_tokenizer(db, {**row, "blueprint": self._keep(own) if own else None})
                if vocabulary:
                    rows.put_vocabulary(db, *vocabulary)
            rows.put_corpora(db, [measurement.corpus for measurement in measurements])
            rows.put_measurements(db, [row for measurement in measurements for row in measurement.rows])

    def rename(self, kind: str, old: str, new: str) -> None:
        """`kind` is "tokenizer" or "corpus"."""
        check_name(new, kind)
        with files.writing(self.store) as db:
            names = rows.names(db, kind)
            if old not in names:
                raise _not_saved(kind, old)
            if new != old and new in names:
                raise NameInUse(f"A saved {kind} is already called {new!r}. Choose another name.")
            rows.rename(db, kind, old, new)

    def delete(self, kind: str, name: str) -> None:
        """Remove a tokenizer or a corpus, with its measurements."""
        with files.writing(self.store) as db:
            rows.delete(db, kind, name)
        self._sweep()

    def discard(self) -> None:
        """Remove the whole workspace, and what the caches derived from its tokenizers."""
        from .vocab.table import table_path

        for marker in (self.folder / "derived").glob("*"):
            loading.forget(marker.name)
            table_path(marker.name).unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _sweep(self) -> None:
        """Remove the files that the store no longer names."""
        with files.lock(self.store):  # No save is under way.
            manifests = self._manifests().values()
            needed = {sha256 for m in manifests for sha256 in (m["sha256"], *m["companions"].values())}
            for file in (self.folder / "files").glob("*"):
                if file.name not in needed:
                    file.unlink()

    def _manifests(self) -> dict[str, dict[str, Any]]:
        with files.reading(self.store) as db:
            stored = rows.tokenizer_rows(db)
        return {name: row | json.loads(row["blueprint"]) for name, row in stored.items() if row["blueprint"]}

    def _keep(self, blueprint: Blueprint) -> str:
        """Write the tokenizer's files, and return the manifest that names them."""
        (self.folder / "derived").mkdir(exist_ok=True)
        (self.folder / "derived" / blueprint.fingerprint).touch()
        hashes = {name: self._write(data) for name, data in blueprint.companions.items()}
        manifest = {
            "format": blueprint.format,
            "file": blueprint.file_name,
            "sha256": self._write(blueprint.data),
        }
        return json.dumps(manifest | {"companions": hashes, "settings": asdict(blueprint.settings)})

    def _write(self, data: bytes) -> str:
        path = self.folder / "files" / hashlib.sha256(data).hexdigest()
        path.parent.mkdir(exist_ok=True)
        draft = path.with_name("draft")  # The store's lock is held, so there is one writer.
        try:
            with open(draft, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        return path.name

    def _file(self, name: str, sha256: str) -> bytes:
        path = self.folder / "files" / sha256
        if path.is_file() and hashlib.sha256(data := path.read_bytes()).hexdigest() == sha256:
            return data
        raise TokenloupeError(
            f"The file of the saved tokenizer {name!r} is missing or damaged ({path}). "
            "Add the tokenizer again under the same name; its measurements are kept."
        )


def check_name(name: str, kind: str) -> None:
    if not name or name != name.strip() or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise TokenloupeError(f"{name!r} can't be a name. Give one line of text with no space at either end.")
    if len(name) > MAX_NAME_CHARS:
        raise TokenloupeError(f"A name may have {MAX_NAME_CHARS} characters at most. Choose a shorter one.")
    if (catalog.find_tokenizer if kind == "tokenizer" else catalog.find_corpus)(name):
        raise TokenloupeError(f"The catalog has a {kind} called {name!r}. Choose another name.")


def _check_free(name: str, kind: str, stored: Mapping[str, str], identity: str, replace: bool) -> None:
    if not replace and stored.get(name, identity) != identity:
        raise NameInUse(
            f"A different {kind} is already saved as {name!r}. Choose another name, or add --replace."
        )


def _not_saved(kind: str, name: str) -> TokenloupeError:
    return TokenloupeError(f"No saved {kind} is called {name!r}. It may have been renamed or deleted.")
