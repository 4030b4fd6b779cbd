"""The user's own tokenizers and measurements: a store, and the tokenizers' files by hash beside it."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from .. import catalog, paths
from ..catalog.tokenizer_files import TokenizerFiles
from ..database import Connection
from ..errors import TokenloupeError
from ..formats import Blueprint, Settings, Tokenizer
from ..store import USER_STORE, files, rows
from ..text.drafts import replace_atomically
from ..text.messages import say
from . import conflicts

if TYPE_CHECKING:
    from ..measuring.results import Measurement
    from ..store.snapshot import Snapshot


class Prepared(NamedTuple):
    row: rows.Row
    own: Blueprint | None  # None for the catalog's, whose files are not kept here.
    vocabulary: tuple[rows.Row, Mapping[str, int]] | None  # Statistics and overlaps, where no store has them.


@dataclass(frozen=True)
class Workspace:
    """Each change is one atomic write, so a crash or a full disk leaves what was saved before."""

    folder: Path = field(default_factory=paths.data_dir)
    store_name: str = USER_STORE
    extends_shipped: bool = True  # Whether it is read beside the shipped store, and so need not repeat it.

    @property
    def store(self) -> Path:
        return self.folder / self.store_name

    @property
    def _stores(self) -> tuple[Path, ...]:
        return (paths.SHIPPED_STORE, self.store) if self.extends_shipped else (self.store,)

    def inventory(self) -> tuple[set[tuple[str, str, str]], dict[str, str]]:
        """List each current (tokenizer, fingerprint, catalog corpus), and the vocabularies' fingerprints."""
        current = {(corpus.id, corpus.sha256, corpus.documents) for corpus in catalog.corpora().values()}
        measured, described = set[tuple[str, str, str]](), dict[str, str]()
        for path in self._stores:
            with files.reading(path) as db:
                pairs, vocabularies = rows.inventory(db)
            measured |= {(name, key, corpus[0]) for name, key, corpus in pairs if corpus in current}
            described |= dict(vocabularies)
        return measured, described

    def tokenizer_names(self) -> list[str]:
        return list(self._migrated_manifests())

    def locate(self, name: str) -> TokenizerFiles:
        manifest = self._migrated_manifests().get(name)
        if manifest is None:
            raise conflicts.not_saved("tokenizer", name)
        return TokenizerFiles(
            name, self._read_files(name, manifest), None, manifest["revision"], manifest["source"]
        )

    def prepare(
        self, tokenizers: Sequence[tuple[TokenizerFiles, Tokenizer | None]], *, vocabularies: bool = True
    ) -> list[Prepared]:
        """Gather what `save` needs of each tokenizer. One is loaded only if no store describes it yet."""
        from ..vocab.stats import overlaps, vocab_stats

        _, known = self.inventory()
        stored: dict[str, rows.Row] = {}
        for path in self._stores:
            with files.reading(path) as db:
                stored |= rows.tokenizer_rows(db)
        prepared = []
        for found, loaded in tokenizers:
            name, own = found.name, None if found.entry else found.blueprint
            described = known.get(name) == found.blueprint.fingerprint
            if described and loaded is None:
                prepared.append(Prepared(stored[name], own, None))
                continue
            tokenizer, vocabulary = loaded or found.build(), None
            if vocabularies and not described:
                known[name] = found.blueprint.fingerprint
                vocabulary = vocab_stats(tokenizer) | {"tokenizer": name}, overlaps(tokenizer, known)
            prepared.append(Prepared(tokenizer_row(found, tokenizer), own, vocabulary))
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
            measurements = conflicts.as_stored(db, measurements, replace)
            conflicts.make_room(db, measurements, replace)
            for row, own, _ in tokenizers:
                conflicts.check_tokenizer(db, row, is_own=own is not None, replace=replace)
            _put(db, tokenizers, measurements, self._write_files)

    def save_logs(self, log_rows: Sequence[rows.Row], *, replace: bool = False) -> None:
        """Keep the rows of chat logs. A name in use is treated as in `save`."""
        with files.writing(self.store) as db:
            stored = rows.column(db, "chat_logs", "corpus", "sha256")
            for row in log_rows:
                conflicts.check_free(row["corpus"], "log", stored, row["sha256"], replace)
            rows.put_chat_logs(db, log_rows)

    def snapshot_with(
        self, tokenizers: Sequence[Prepared], measurements: Sequence["Measurement"]
    ) -> "Snapshot":
        """Give the snapshot that the pages would see if these were saved. Nothing is written."""
        from ..store import snapshot

        with files.scratch(self.store) as db:
            _put(db, tokenizers, conflicts.as_stored(db, measurements, True), lambda blueprint: "{}")
            return snapshot.read_open(paths.SHIPPED_STORE, db)

    def rename(self, kind: str, old: str, new: str) -> None:
        """Rename something of one of `conflicts.KINDS`."""
        conflicts.check_name(new, kind)
        with files.writing(self.store) as db:
            names = rows.names(db, kind)
            if old not in names:
                raise conflicts.not_saved(kind, old)
            if new == old:
                return
            if new in names:
                raise conflicts.name_taken(kind, new)
            for language in rows.languages(db, old).values() if kind == "parallel" else ():
                conflicts.check_name(corpus := rows.language_id(new, language), "corpus")
                if corpus in rows.names(db, "corpus"):
                    raise conflicts.name_taken("corpus", corpus)
            rows.rename(db, kind, old, new)

    def delete(self, kind: str, name: str) -> None:
        """Remove something of one of `conflicts.KINDS`, with its measurements."""
        with files.writing(self.store) as db:
            rows.delete(db, kind, name)
        self._sweep()

    def fingerprints(self) -> set[str]:
        """List every tokenizer that was ever saved here, since a cache may still hold it."""
        return {marker.name for marker in (self.folder / "derived").glob("*")}

    def discard(self) -> None:
        """Remove the whole workspace, and what the caches derived from its tokenizers."""
        from ..vocab.table import table_path

        for fingerprint in self.fingerprints():
            table_path(fingerprint).unlink(missing_ok=True)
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

    def _migrated_manifests(self) -> dict[str, dict[str, Any]]:
        """Return the manifests, after migrating those that an earlier release saved."""
        manifests = self._manifests()
        if not any(manifest["needs_migration"] for manifest in manifests.values()):
            return manifests
        from .migration import migrate

        with suppress(TokenloupeError), files.writing(self.store) as db:  # A read-only folder still opens.
            migrate(db, self._read_files, self._write_files)
        return self._manifests()

    def _read_files(self, name: str, manifest: Mapping[str, Any]) -> Blueprint:
        companions = {file: self._file(name, sha256) for file, sha256 in manifest["companions"].items()}
        data, settings = self._file(name, manifest["sha256"]), Settings.from_saved(manifest["settings"])
        return Blueprint(manifest["format"], manifest["file"], data, companions, settings)

    def _write_files(self, blueprint: Blueprint) -> str:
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
        with replace_atomically(path) as file:
            file.write(data)
        return path.name

    def _file(self, name: str, sha256: str) -> bytes:
        path = self.folder / "files" / sha256
        if path.is_file() and hashlib.sha256(data := path.read_bytes()).hexdigest() == sha256:
            return data
        raise TokenloupeError(
            say(
                "The file of the saved tokenizer {name!r} is missing or damaged ({path}). "
                "Add the tokenizer again under the same name; its measurements are kept.",
                name=name,
                path=str(path),
            )
        )


def tokenizer_row(found: TokenizerFiles, tokenizer: Tokenizer) -> dict[str, Any]:
    own = {"tokenizer": found.name, "name": found.name, "maker": "You", "models": [], "pinned": True}
    row = rows.catalog_row(found.entry) if found.entry else own | {"source": found.source}
    return row | {
        "format": row.get("format") or tokenizer.format,
        "algorithm": tokenizer.algorithm,
        "revision": found.revision,
        "sha256": found.blueprint.sha256,
        "fingerprint": found.blueprint.fingerprint,
        "vocab_size": tokenizer.vocab_size,
        "bos_eos": tokenizer.bos_eos,
    }


def _put(
    db: Connection,
    tokenizers: Sequence[Prepared],
    measurements: Sequence["Measurement"],
    manifest: Callable[[Blueprint], str],
) -> None:
    for row, own, vocabulary in tokenizers:
        rows.put_tokenizer(db, {**row, "blueprint": manifest(own) if own else None})
        if vocabulary:
            rows.put_vocabulary(db, *vocabulary)
    rows.put_corpora(db, [measurement.corpus for measurement in measurements])
    rows.put_measurements(db, [row for measurement in measurements for row in measurement.rows])
