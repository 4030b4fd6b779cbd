"""From a file, a folder, an upload or a Hub repository to a blueprint.

A tokenizer.json, a GGUF model, a Tekken file and a rank file with its pattern say all that decides the ids.
Any other file is read by the class that its config names, or refused if that class can't be run.
"""

import hashlib
import io
import json
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from ..errors import TokenloupeError
from ..formats import Blueprint, Settings, build, check_is_file, gguf, recognise, transformers_folder
from ..formats.base import wrap_errors
from ..formats.blueprint import CONFIG, TEMPLATE, TEMPLATE_FOLDER, TOKENS_MAP, template_name
from ..formats.config_tokens import declared_tokens
from ..formats.gguf_header import MAGIC, header_bytes
from ..formats.id_limit import check_ids
from ..formats.sentence_piece import is_plain_llama, names_llama
from ..formats.vocab_merges import MERGES
from ..text.messages import listed, say, sentences
from . import downloads, entries
from .names import find_tokenizer

MAX_FILE_BYTES = 256 << 20
R50K = "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930"  # GPT-2 as a rank file.
MODEL_CONFIG = "config.json"
COMPANIONS = (CONFIG, "added_tokens.json")
# What a folder's main file may be called, best first. Its content still decides its format.
MAIN_FILES = (
    *("tokenizer.json", "tekken*.json", "tokenizer.model*", "*.model", "*.tiktoken", "*.proto", "*.spm"),
    *("vocab.json", "encoder.json", "*-vocab.json", "vocab*.txt", "*.gguf"),
)
NOT_MAIN = {*COMPANIONS, MERGES, "vocab.bpe", TOKENS_MAP, MODEL_CONFIG}


class _Folder(NamedTuple):
    where: str  # For messages.
    names: list[str]
    read: Callable[[str], bytes]

    def config(self, name: str) -> dict[str, Any]:
        """Read a config. One that is no JSON object names no class."""
        with suppress(ValueError, TypeError, RecursionError):
            return dict(json.loads(self.read(name))) if name in self.names else {}
        return {}

    def files(self, *wanted: str) -> dict[str, bytes]:
        """Read those of these files that are there, and the chat templates."""
        return {name: self.read(name) for name in self.names if name in wanted or template_name(name)}


def holds_tokenizer(path: Path) -> bool:
    """Whether a folder has a tokenizer's file by name, or a file has a format that no other text has."""
    with suppress(OSError, TokenloupeError):
        if not path.is_dir():
            return recognise(_read(path), path.name) not in ("wordpiece", "characters")
        return any(
            file.name == CONFIG or any(map(Path(file.name.lower()).match, MAIN_FILES))
            for file in path.iterdir()
        )
    return False


def from_path(path: Path, settings: Settings) -> Blueprint:
    folder = path if path.is_dir() else path.parent
    try:
        names = [file.name for file in folder.iterdir() if file.is_file()]
        names += [f"{TEMPLATE_FOLDER}/{file.name}" for file in folder.glob(f"{TEMPLATE_FOLDER}/*.jinja")]
        files = _Folder(str(path), names, cache(lambda name: _read(folder / name)))
        return _assemble(files, settings, None if path.is_dir() else path.name)
    except OSError as error:
        raise TokenloupeError(
            say(
                "Can't read {path}: {cause}. Check the file and its permissions.",
                path=path,
                cause=error.strerror,
            )
        ) from error


def from_files(files: Mapping[str, bytes], settings: Settings, *, shared: bool = False) -> Blueprint:
    """Make a blueprint of uploads, as one folder. A `shared` server hands no config to transformers."""
    files = {_place_in_folder(name): data for name, data in files.items()}
    folder = _Folder(say("The upload"), list(files), cache(lambda n: _content(io.BytesIO(files[n]), n)))
    blueprint = _assemble(folder, settings, next(iter(files)) if len(files) == 1 else None)
    if shared and blueprint.format == "transformers":  # A config can name the server's files.
        raise TokenloupeError(
            say(
                "These files need transformers, which a shared server doesn't run. "
                "Save the tokenizer as tokenizer.json, and upload that."
            )
        )
    return blueprint


def _place_in_folder(upload: str) -> str:
    """Give an upload's path in a folder: tool_use.jinja is additional_chat_templates/tool_use.jinja."""
    name = PurePosixPath(upload).name
    return f"{TEMPLATE_FOLDER}/{name}" if name.endswith(".jinja") and name != TEMPLATE else name


def from_hub(address: str, settings: Settings, *, plain_class: bool = False) -> tuple[Blueprint, str]:
    """Read the tokenizer at owner/name[/subfolder][@revision], and give the commit that it came from.

    `plain_class` says that the repository's own class only wraps its file, which is then read by itself.
    """
    path, _, revision = address.partition("@")
    parts = path.strip("/").split("/")
    repo, subfolder, budget = "/".join(parts[:2]), PurePosixPath(*parts[2:]), downloads.RetryBudget()
    commit, sizes = downloads.hub_listing(repo, revision or None, budget)

    @cache
    def read(name: str) -> bytes:
        file = str(subfolder / name)
        _check_size(f"{repo}/{file}", sizes[file])
        path = downloads.fetch_hub(repo, file, revision=commit, sha256=None, what=address, budget=budget)
        return path.read_bytes()

    names = [
        str(file.relative_to(subfolder))
        for file in map(PurePosixPath, sizes)
        if file.parent == subfolder
        or (file.parent == subfolder / TEMPLATE_FOLDER and file.suffix == ".jinja")
    ]
    folder, main = _Folder(address, names, read), _main_file(names)
    is_partial = isinstance(sizes, downloads.HeldFiles)
    if is_partial and downloads.is_unknown_to_hf_home(repo, str(subfolder / CONFIG), commit):
        raise TokenloupeError(
            say(
                "The Hub is out of reach, and HF_HOME holds no tokenizer_config.json of {name}. "
                "It can change the ids, so download it first, or give the path of the file that you have.",
                name=repo,
            )
        )
    if plain_class and main:
        return _read_file(folder, main, settings), commit
    return _assemble(folder, settings, None), commit


def _assemble(folder: _Folder, settings: Settings, named: str | None) -> Blueprint:
    if named in (MERGES, "vocab.bpe", CONFIG):  # Half of a pair stands for its folder.
        named = None
    main = named or _main_file(folder.names)
    blueprint = _pick_loader(folder, main, settings) if main else _read_configs(folder, settings)
    with _reading_configs(folder):
        declared_tokens(blueprint)  # Or a fault of the config would be put down to the main file.
        check_ids(blueprint)
    return blueprint


def _pick_loader(folder: _Folder, main: str, settings: Settings) -> Blueprint:
    check_is_file(folder.read(main), main)
    try:
        recognise(folder.read(main), main)
    except TokenloupeError:  # A class may still know the format.
        if theirs := _read_for_class(folder, main, settings):
            return theirs
        raise
    own = _read_file(folder, main, settings)
    with _reading_configs(folder):
        if _stands_alone(own) or (
            own.format == "sentencepiece" and names_llama(own) and is_plain_llama(build(own))
        ):
            return own
    # Whoever passes over a folder's main file for its SentencePiece model wants that model's own ids.
    if own.format == "sentencepiece" and main != _main_file(folder.names):
        return own
    return _read_for_class(folder, main, settings) or own


def _stands_alone(blueprint: Blueprint) -> bool:
    has_pattern = blueprint.format == "tiktoken" and bool(blueprint.settings.pattern)
    return has_pattern or blueprint.format in ("tokenizer.json", "gguf", "tekken")


def _read_file(folder: _Folder, main: str, settings: Settings) -> Blueprint:
    """Gather the files for our own loader of the main file's format."""
    data = folder.read(main)
    format_ = recognise(data, main)
    # Files beside a GGUF model are another copy's.
    companions = gguf.companions(data, main) if format_ == "gguf" else folder.files(*COMPANIONS)
    if format_ == "vocab.json" and (merges := _merges_for(main, folder.names)):
        companions[MERGES] = folder.read(merges)
    if settings.pattern is not None:
        settings = replace(settings, pattern=resolve_pattern(settings.pattern))
    elif format_ == "tiktoken":
        settings = _known_settings(data) or settings
    blueprint = Blueprint(format_, main, data, companions, settings)
    if TOKENS_MAP not in folder.names or format_ in ("gguf", "tekken", "tiktoken"):
        return blueprint
    mapped = replace(blueprint, companions=companions | {TOKENS_MAP: folder.read(TOKENS_MAP)})
    with _reading_configs(folder):  # A map that repeats the config makes it no other tokenizer.
        both = [(each.named_tokens, set(declared_tokens(each))) for each in (blueprint, mapped)]
    return blueprint if both[0] == both[1] else mapped


def _read_for_class(folder: _Folder, main: str, settings: Settings) -> Blueprint | None:
    """Gather the files for the class that the configs name. None where they name none for this file."""
    configs = folder.config(CONFIG), folder.config(MODEL_CONFIG)
    stated = transformers_folder.stated_class(*configs)
    if stated is None:
        return None
    name, wanted = stated
    found = [file for file in wanted or () if file in folder.names]
    if not found and "tokenizer.model" in folder.names:  # Any class of transformers falls back on it.
        found = ["tokenizer.model"]
    if main not in (*found, _main_file(folder.names)):
        return None
    if wanted is None or not found:
        fault = (
            say(
                "The config names {name}, which transformers doesn't ship, and no repository's code is run.",
                name=name,
            )
            if wanted is None
            else say("The config names {name}, which doesn't read {file}.", name=name, file=main)
        )
        way_out = say(
            "A class can change every id. Save the tokenizer as tokenizer.json and load that. "
            "For the ids of {file} itself, copy it to a folder of its own.",
            file=main,
        )
        raise TokenloupeError(sentences(fault, way_out))
    files = folder.files(*found, *COMPANIONS, TOKENS_MAP, MODEL_CONFIG)
    for file in found:
        check_is_file(files[file], file)
    return Blueprint("transformers", found[0], files[found[0]], files, settings)


def _read_configs(folder: _Folder, settings: Settings) -> Blueprint:
    """Leave it to transformers where no file has a format that we know."""
    if CONFIG not in folder.names and MODEL_CONFIG not in folder.names:
        raise TokenloupeError(
            say(
                "{folder} holds no tokenizer file. Name the file itself, or add a tokenizer.json, "
                "a SentencePiece model, a rank file, vocab.json with merges.txt, or vocab.txt.",
                folder=folder.where,
            )
        )
    main = CONFIG if CONFIG in folder.names else MODEL_CONFIG
    files = folder.files(*(name for name in folder.names if name.endswith((".json", ".txt", ".codes"))))
    return Blueprint("transformers", main, files[main], {CONFIG: b"{}"} | files, settings)


def _reading_configs(folder: _Folder) -> AbstractContextManager[None]:
    fault = say("{folder} has a config that lists its tokens wrongly", folder=folder.where)
    return wrap_errors(fault, say("Repair it or move it away."))


def _main_file(names: list[str]) -> str | None:
    candidates = sorted(name for name in names if name not in NOT_MAIN and not template_name(name))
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


def resolve_pattern(pattern: str) -> str:
    """Return a split pattern, given as itself or as the name of a catalog tokenizer that has it."""
    owner = find_tokenizer(pattern)
    if owner is None:
        return pattern
    known = entries.tokenizers()
    patterns = {key: entry.settings.pattern for key, entry in known.items() if entry.settings.pattern}
    patterns["gpt2"] = patterns["p50k"]  # GPT-2's file states none, and p50k's is the same.
    if owner.id not in patterns:
        raise TokenloupeError(
            say(
                "{name} has no split pattern of its own. These have one: {names}.",
                name=owner.id,
                names=listed(patterns),
            )
        )
    return patterns[owner.id]


def _known_settings(ranks: bytes) -> Settings | None:
    """Find the pattern and special tokens of a published rank file, by its hash."""
    sha256 = hashlib.sha256(ranks.replace(b"\r\n", b"\n")).hexdigest()
    known = {entry.sha256: entry.settings for entry in reversed(entries.tokenizers().values())}
    known.setdefault(R50K, Settings(pattern=resolve_pattern("gpt2"), special_tokens={"<|endoftext|>": 50256}))
    return known.get(sha256)


def _read(path: Path) -> bytes:
    with open(path, "rb") as file:
        return _content(file, path.name)


def _content(file: IO[bytes], name: str) -> bytes:
    """Read the whole of a tokenizer's file, or only the header of a GGUF model."""
    is_model = file.read(len(MAGIC)) == MAGIC
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    if is_model:
        return header_bytes(file, name)
    _check_size(name, size)
    return file.read(size)


def _check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise TokenloupeError(
            say(
                "{file} is {size:,} MiB, and a tokenizer file may be {limit} MiB at most. "
                "Name the tokenizer's file, not the model's weights.",
                file=name,
                size=size >> 20,
                limit=MAX_FILE_BYTES >> 20,
            )
        )
