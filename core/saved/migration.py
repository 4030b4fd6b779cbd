"""Bringing the tokenizers of a store of format 1 or 2 to today's loader. It runs once for each.

Those releases read some configs in ways that were later corrected. Every file and figure is kept, and the
figures that the corrections may change are marked `outdated`, to be measured again.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..catalog import blueprints
from ..database import Connection
from ..errors import TokenloupeError
from ..formats import Blueprint, Tokenizer, build, gguf
from ..formats.blueprint import CONFIG, TOKENS_MAP
from ..formats.config_tokens import declared_tokens
from ..formats.sentence_piece import names_llama
from ..formats.tokenizer_json import JsonTokenizer
from ..store import rows
from ..vocab.table import table_path

CORRECTED_GGUF_NAMES = ("glm4", "gpt-4o", "llama4", "tekken")


def migrate(
    db: Connection, read_files: Callable[[str, Any], Blueprint], write_files: Callable[[Blueprint], str]
) -> None:
    for name, row in rows.tokenizer_rows(db).items():
        if not row["needs_migration"]:
            continue
        manifest = json.loads(row["blueprint"])
        with suppress(TokenloupeError):  # Its files are missing or damaged, and loading it will say so.
            saved = read_files(name, manifest)
            today = _load_today(saved)
            was_corrected = bool(manifest["settings"].get("edition"))  # Format 2 noted where it mattered.
            row["outdated"] = _ids_may_differ(saved, today, was_corrected) or today.bos_eos != row["bos_eos"]
            if row["outdated"]:
                table_path(row["fingerprint"]).unlink(missing_ok=True)
                db.execute("UPDATE measurements SET outdated = true WHERE tokenizer = ?", [name])
            # A template's tokens, and the spaces after them, changed for these too.
            in_chats = not was_corrected and (saved.format == "transformers" or names_llama(saved))
            if row["outdated"] or in_chats:
                db.execute("UPDATE chat_logs SET outdated = true WHERE tokenizer = ?", [name])
            new = today.blueprint
            row |= {"blueprint": write_files(new), "fingerprint": new.fingerprint, "format": new.format}
        rows.put(db, "tokenizer_files", ["tokenizer"], [row | {"needs_migration": None}])


def _load_today(saved: Blueprint) -> Tokenizer:
    """Load the files as if they were given today. If they would be refused, load them as they were saved."""
    if saved.format in ("sentencepiece", "wordpiece", "vocab.json", "characters"):  # A class may read these.
        with suppress(TokenloupeError):
            files = {**saved.companions, saved.file_name: saved.data}
            found = blueprints.from_files(files, saved.settings)
            if found.format == "transformers":
                return build(replace(found, companions={**files, **found.companions}))
    with suppress(TokenloupeError):
        return build(saved)
    return build(_without_token_lists(saved))


def _without_token_lists(saved: Blueprint) -> Blueprint:
    """Rewrite configs whose lists of tokens are faulty and went unread. The originals are kept, renamed."""
    config = {"chat_template": saved.config.get("chat_template"), **saved.named_tokens}
    faulty = (CONFIG, TOKENS_MAP, "added_tokens.json")
    kept = {f"{name}.original" if name in faulty else name: data for name, data in saved.companions.items()}
    return replace(saved, companions=kept | {CONFIG: json.dumps(config).encode()})


def _ids_may_differ(saved: Blueprint, today: Tokenizer, was_corrected: bool) -> bool:
    if saved.format != today.format:
        return _pipeline(build(saved)) != _pipeline(today)
    if was_corrected:
        return False
    match saved.format:
        case "tokenizer.json":
            return _pipeline(build(replace(saved, companions={}))) != _pipeline(today)
        case "gguf":
            return gguf.pre_tokenizer_name(saved) in CORRECTED_GGUF_NAMES or bool(saved.settings.pattern)
        case "transformers":
            adds_words = not all(token.get("special") for token in declared_tokens(saved).values())
            return saved.settings.lowercase is not None or (adds_words and today.library == "transformers")
    return False


def _pipeline(tokenizer: Tokenizer) -> object:
    """Return all that decides the ids. Only what `tokenizers` runs can be shown to be equal."""
    if not isinstance(tokenizer, JsonTokenizer):
        return tokenizer
    stated = json.loads(tokenizer.backend.to_str())
    return [stated[part] for part in ("normalizer", "pre_tokenizer", "model", "added_tokens")]
