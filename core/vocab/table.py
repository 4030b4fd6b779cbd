"""The per-token table of a vocabulary: a Parquet file in the cache, built on first use."""

import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import regex

from ..errors import TokenloupeError
from ..formats import Kind, Token, Tokenizer
from ..formats.base import wrap_errors
from ..paths import cache_dir
from ..progress import Progress, silent
from ..text.messages import say
from ..text.scripts import scripts_of

LAYOUT = 2  # Part of the file's name, so that a change of columns or definitions rebuilds the tables.
SCHEMA = pa.schema(
    {
        "id": pa.int64(),
        "piece": pa.string(),
        "data": pa.binary(),
        "key": pa.binary(),
        "text": pa.string(),  # Null, as is the length, where the bytes are not whole characters.
        "length": pa.int32(),
        "kind": pa.string(),
        "score": pa.float64(),
        "scripts": pa.list_(pa.string()),
        "digit": pa.bool_(),
        "whitespace": pa.bool_(),
        "punctuation": pa.bool_(),
        "byte": pa.bool_(),
        "partial": pa.bool_(),
        "unreachable": pa.bool_(),
        "instead": pa.list_(pa.int64()),  # What an unreachable token's text encodes to.
    }
)
HAS = {
    "digit": regex.compile(r"\d"),
    "whitespace": regex.compile(r"\s"),
    "punctuation": regex.compile(r"\p{P}"),
}
# Small groups let a look-up by id read little, and searches don't wait for their columns to be unpacked.
_WRITING = {
    "row_group_size": 8192,
    "write_statistics": ["id"],
    "use_dictionary": ["kind", "scripts.list.element"],
    "compression": dict.fromkeys(("id", "piece", "data", "score"), "snappy"),
}
_BUILDING = threading.Lock()  # A build takes hundreds of megabytes, so visitors take turns.


def table_path(fingerprint: str) -> Path:
    return cache_dir() / "tokens" / f"{fingerprint}-{LAYOUT}.parquet"


def ensure_table(tokenizer: Tokenizer, progress: Progress = silent) -> Path:
    path = table_path(tokenizer.blueprint.fingerprint)
    if not is_whole(path):
        with _BUILDING:
            if not is_whole(path):
                _write(_table(tokenizer, progress), path)
    return path


def is_whole(path: Path) -> bool:
    try:
        pq.read_metadata(path)
    except (OSError, pa.ArrowInvalid):
        return False
    return True


def rows_by_id(path: Path, ids: Sequence[int] | np.ndarray) -> pa.Table:
    """The rows of those ids that exist, in the order given. Only their row groups are read."""
    wanted = np.asarray(ids, np.int64)
    with pq.ParquetFile(path, pre_buffer=False) as file:
        groups = map(file.metadata.row_group, range(1, file.num_row_groups))
        starts = [group.column(0).statistics.min for group in groups]
        needed = np.unique(np.searchsorted(starts, wanted, side="right")).tolist()
        rows = file.read_row_groups(needed, SCHEMA.names, use_threads=False)
    return rows.take(pc.index_in(wanted, rows["id"]).drop_null()).cast(SCHEMA)


def _table(tokenizer: Tokenizer, progress: Progress) -> pa.Table:
    label = say("Reading the vocabulary of {name}", name=tokenizer.name)
    progress(label, 0, 4)
    tokens = list(tokenizer.tokens())
    texts = [_text(token) for token in tokens]
    progress(label, 1, 4)
    instead = _unreachable(tokenizer, tokens, texts)
    progress(label, 2, 4)
    ordinary = [token.kind is Kind.ORDINARY for token in tokens]
    byte_level = any(
        o and len(t.data) == 1 and t.data[0] > 127 for o, t in zip(ordinary, tokens, strict=True)
    )
    # The name of a special token is no text of any script, and a fallback byte is only a byte.
    plain = [
        text or "" if t.kind in (Kind.ORDINARY, Kind.ADDED) else ""
        for t, text in zip(tokens, texts, strict=True)
    ]
    columns = {
        "id": [token.id for token in tokens],
        "piece": [token.piece for token in tokens],
        "data": [token.data for token in tokens],
        "key": [token.key for token in tokens],
        "text": texts,
        "length": [None if text is None else len(text) for text in texts],
        "kind": [token.kind.value for token in tokens],
        "score": [token.score for token in tokens],
        "scripts": [scripts_of(text) for text in plain],
        **{name: [pattern.search(text) is not None for text in plain] for name, pattern in HAS.items()},
        "byte": [
            t.kind is Kind.BYTE or (o and byte_level and len(t.data) == 1)
            for o, t in zip(ordinary, tokens, strict=True)
        ],
        "partial": [
            o and x is None and len(t.data) > 1 for o, t, x in zip(ordinary, tokens, texts, strict=True)
        ],
        "unreachable": [token.id in instead for token in tokens],
        "instead": [instead.get(token.id) for token in tokens],
    }
    progress(label, 3, 4)
    # For searches that ignore case. It is in the file only, since no row needs it.
    folded = pa.array([text and text.casefold() for text in texts], pa.string())
    return pa.table(columns, SCHEMA).append_column("folded", folded)


def _text(token: Token) -> str | None:
    try:
        return token.data.decode()
    except UnicodeDecodeError:
        return None


def _unreachable(tokenizer: Tokenizer, tokens: list[Token], texts: list[str | None]) -> dict[int, list[int]]:
    marks_starts = any(token.implies_space for token in tokens)  # Then ## pieces are not tested.
    tested = {
        token.id: text
        for token, text in zip(tokens, texts, strict=True)
        if token.kind is Kind.ORDINARY
        and text
        and len(token.data) > 1
        and token.implies_space == marks_starts
    }
    failure = say("{name} could not encode its own tokens", name=tokenizer.name)
    with wrap_errors(failure, say("Check that it has an unknown token.")):
        encoded = tokenizer.encode_bare(list(tested.values()))
    return {token_id: ids for token_id, ids in zip(tested, encoded, strict=True) if ids != [token_id]}


def _write(table: pa.Table, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            pq.write_table(table, draft, **_WRITING)
            draft.replace(path)
    except OSError as error:
        raise TokenloupeError(
            say(
                "Can't write to {folder}: {cause}. Free space, or set TOKENLOUPE_CACHE to another folder.",
                folder=str(path.parent),
                cause=error.strerror or error,
            )
        ) from error
