"""The files of a design, in memory."""

import io
import json
import zipfile
from collections.abc import Mapping, Sequence
from typing import Any

from ..formats import Blueprint, Tokenizer, build
from ..formats.blueprint import CONFIG, TEMPLATE, TEMPLATE_FOLDER, TOKENS_MAP, template_name
from .draft import Draft

MODEL_CONFIG, REPORT, HELD_OUT = "config.json", "report.md", "held_out.jsonl"
ALWAYS_WRITTEN = ("tokenizer.json", CONFIG, "token_map.jsonl", REPORT)
# Left beside new files, another tokenizer's would be read with them, or taken for theirs.
TOKENIZER_FILES = (
    *(*ALWAYS_WRITTEN, HELD_OUT, TOKENS_MAP, TEMPLATE, TEMPLATE_FOLDER, "added_tokens.json", "tekken.json"),
    *("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "vocab.json", "vocab.txt", "merges.txt"),
)

Files = dict[str, bytes]


def tokenizer_files(draft: Draft, token_map: Mapping[int, Sequence[int]]) -> Files:
    rows = (f'{{"id": {new}, "from": {list(old)}}}\n' for new, old in sorted(token_map.items()))
    files = {"tokenizer.json": draft.tokenizer_json(), "token_map.jsonl": "".join(rows).encode()}
    return files | ({"tokenizer.model": draft.tokenizer_model()} if draft.proto else {})


def as_json(content: Any) -> bytes:
    return json.dumps(content, ensure_ascii=False, indent=2).encode(errors="backslashreplace") + b"\n"


def to_zip(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def blueprint(files: Mapping[str, bytes]) -> Blueprint:
    companions = {name: data for name, data in files.items() if name == CONFIG or template_name(name)}
    return Blueprint("tokenizer.json", "tokenizer.json", files["tokenizer.json"], companions)


def load_json(tokenizer_json: bytes, name: str) -> Tokenizer:
    tokenizer = build(Blueprint("tokenizer.json", "tokenizer.json", tokenizer_json))
    tokenizer.name = name
    return tokenizer
