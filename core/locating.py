"""From a file, a folder, an upload or a Hub repository to a blueprint."""

import hashlib
import io
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import IO

from . import catalog, downloads
from .errors import TokenloupeError
from .formats import Blueprint, Settings, gguf, gguf_header, recognise
from .formats.vocab_merges import MERGES

MAX_FILE_BYTES = 256 << 20
R50K = "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930"  # GPT-2 as a rank file.
CONFIG = "tokenizer_config.json"
COMPANIONS = (CONFIG, "added_tokens.json", "chat_template.jinja")
# What a folder's main file may be called, best first. Its content still decides its format.
MAIN_FILES = (
    *("tokenizer.json", "tekken*.json", "tokenizer.model*", "*.model", "*.tiktoken", "*.proto", "*.spm"),
    *("vocab.json", "encoder.json", "*-vocab.json", "vocab*.txt", "*.gguf"),
)
NOT_MAIN = {*COMPANIONS, MERGES, "vocab.bpe", "special_tokens_map.json", "config.json"}

Reader = Callable[[str], bytes]


def from_path(path: Path, settings: Settings) -> Blueprint:
    folder = path if path.is_dir() else path.parent
    try:
        names = [file.name for file in folder.iterdir() if file.is_file()]
        main = None if path.is_dir() else path.name
        return _assemble(str(path), names, lambda name: _read(folder / name), settings, main)
    except OSError as error:
        raise TokenloupeError(
            f"Can't read {path}: {error.strerror}. Check the file and its permissions."
        ) from error


def from_files(files: Mapping[str, bytes], settings: Settings) -> Blueprint:
    """From uploads, which are treated as one folder."""
    main = next(iter(files)) if len(files) == 1 and CONFIG not in files else None
    return _assemble(
        "The upload", list(files), lambda name: _content(io.BytesIO(files[name]), name), settings, main
    )


def from_hub(repo: str, settings: Settings) -> tuple[Blueprint, str]:
    """The tokenizer on a repository's main branch, and the revision that it came from."""
    revision, sizes = downloads.hub_listing(repo)

    def read(name: str) -> bytes:
        _check_size(f"{repo}/{name}", sizes[name])
        return downloads.fetch_hub(repo, name, revision=revision, sha256=None, what=repo).read_bytes()

    return _assemble(repo, [name for name in sizes if "/" not in name], read, settings, None), revision


def _assemble(where: str, names: list[str], read: Reader, settings: Settings, main: str | None) -> Blueprint:
    if main in (MERGES, "vocab.bpe", CONFIG):  # Half of a pair stands for its folder.
        main = None
    main = main or _main_file(names)
    if main is None:
        if CONFIG not in names and "config.json" not in names:
            raise TokenloupeError(
                f"{where} holds no tokenizer file. Name the file itself, or add a tokenizer.json, "
                "a SentencePiece model, a rank file, vocab.json with merges.txt, or vocab.txt."
            )
        main = CONFIG if CONFIG in names else "config.json"
        others = [
            name for name in names if name != main and name.endswith((".json", ".txt", ".codes", ".jinja"))
        ]
        return Blueprint(
            "transformers",
            main,
            read(main),
            {CONFIG: b"{}"} | {n: read(n) for n in [*others, main]},
            settings,
        )
    data = read(main)
    format_ = recognise(data, main)
    if format_ == "gguf":  # It stands alone: files beside it are another copy's.
        companions = gguf.companions(data, main)
    else:
        companions = {name: read(name) for name in COMPANIONS if name in names}
    if format_ == "vocab.json" and (merges := _merges_for(main, names)):
        companions[MERGES] = read(merges)
    if settings.pattern is not None:
        settings = replace(settings, pattern=lent_pattern(settings.pattern))
    elif format_ == "tiktoken":
        settings = _known_settings(data) or settings
    return Blueprint(format_, main, data, companions, settings)


def _main_file(names: list[str]) -> str | None:
    candidates = sorted(name for name in names if name not in NOT_MAIN)
    for pattern in MAIN_FILES:
        for name in candidates:
            # A lone vocab.json beside a config is some other model's, such as a speech model's.
            lone = name.endswith(("vocab.json", "encoder.json")) and not _merges_for(name, names)
            if Path(name.lower()).match(pattern) and not (lone and CONFIG in names):
                return name
    return candidates[0] if len(candidates) == len(names) == 1 else None


def _merges_for(vocabulary: str, names: list[str]) -> str | None:
    twin = vocabulary.removesuffix("vocab.json") + MERGES
    return next((name for name in (twin, MERGES, "vocab.bpe") if name in names), None)


def lent_pattern(pattern: str) -> str:
    """A pattern may be given as the id of a catalog tokenizer that has it."""
    lender = catalog.find_tokenizer(pattern)
    if lender is None:
        return pattern
    entries = catalog.tokenizers()
    patterns = {key: entry.settings.pattern for key, entry in entries.items() if entry.settings.pattern}
    patterns["gpt2"] = patterns["p50k"]  # GPT-2's file states none, and p50k's is the same.
    if lender.id not in patterns:
        raise TokenloupeError(f"{lender.id} has no pattern to lend. These have one: {', '.join(patterns)}.")
    return patterns[lender.id]


def _known_settings(ranks: bytes) -> Settings | None:
    sha256 = hashlib.sha256(ranks.replace(b"\r\n", b"\n")).hexdigest()
    known = {entry.sha256: entry.settings for entry in catalog.tokenizers().values()}
    return known.get(sha256) or (
        Settings(lent_pattern("gpt2"), None, {"<|endoftext|>": 50256}) if sha256 == R50K else None
    )


def _read(path: Path) -> bytes:
    with open(path, "rb") as file:
        return _content(file, path.name)


def _content(file: IO[bytes], name: str) -> bytes:
    """The whole of a tokenizer's file, or only the header of a GGUF model."""
    is_model = file.read(len(gguf_header.MAGIC)) == gguf_header.MAGIC
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if is_model:
        return gguf_header.header_bytes(file, name)
    _check_size(name, size)
    return file.read(size)


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TokenloupeError(
            f"{name} is {size >> 20:,} MiB, and a tokenizer file may be {MAX_FILE_BYTES >> 20} MiB at most. "
            "Name the tokenizer's file, not the model's weights."
        )
