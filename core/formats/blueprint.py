"""All that it takes to build a tokenizer, as plain data that can be saved or sent."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Annotated, Any

from ..errors import TokenloupeError
from ..text.messages import say
from .lines import text_of

CONFIG, TOKENS_MAP = "tokenizer_config.json", "special_tokens_map.json"
TEMPLATE, TEMPLATE_FOLDER = "chat_template.jinja", "additional_chat_templates"
ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")


def template_name(file_name: str) -> str | None:
    """Return the name of the chat template that a folder keeps in this file, if it is one."""
    if file_name == TEMPLATE:
        return "default"
    folder, _, name = file_name.rpartition("/")
    return name.removesuffix(".jinja") if folder == TEMPLATE_FOLDER and name.endswith(".jinja") else None


@dataclass(frozen=True, kw_only=True)
class FileChoices:
    """What a user may say of a tokenizer's file that leaves it open. None leaves it to the file."""

    pattern: Annotated[str | None, "A rank file's split pattern, or a catalog id such as cl100k."] = None
    special_tokens: Annotated[Mapping[str, int], "A rank file's special tokens, with their ids."] = field(
        default_factory=dict
    )
    lowercase: Annotated[bool | None, "Whether a bare vocab.txt lower-cases its input."] = None
    pre_tokenizer: Annotated[
        str | None, "For a GGUF model whose own is unknown: a name such as llama-bpe."
    ] = None

    @property
    def settings(self) -> "Settings":
        return Settings(**{each.name: getattr(self, each.name) for each in fields(FileChoices)})


@dataclass(frozen=True, kw_only=True)
class Settings(FileChoices):
    """The user's choices, and those that only the catalog makes."""

    normalize: str | None = None  # A Unicode normal form, applied before a rank file's pattern.
    whitespace_tokens: bool = False  # ChatGLM's <n>, <|tab|> and <|blank_N|>.
    bos: list[str] | None = None  # The tokens that the maker's loader puts before a document,
    eos: list[str] | None = None  # and after it.
    end_of_text: str | None = None

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> "Settings":
        """Read settings that any release wrote."""
        return cls(**{each.name: saved[each.name] for each in fields(cls) if each.name in saved})


@dataclass(frozen=True)
class Blueprint:
    format: str
    file_name: str
    data: bytes = field(repr=False)
    companions: Mapping[str, bytes] = field(default_factory=dict, repr=False)  # Such as merges.txt.
    settings: Settings = field(default_factory=Settings)

    @cached_property
    def sha256(self) -> str:
        """The hash of the main file."""
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two blueprints only if they build the same tokenizer."""
        companions = {name: hashlib.sha256(data).hexdigest() for name, data in self.companions.items()}
        settings = {name: value for name, value in asdict(self.settings).items() if value not in (None, {})}
        whole = json.dumps([self.format, self.sha256, companions, settings], sort_keys=True)
        return hashlib.sha256(whole.encode()).hexdigest()

    @cached_property
    def config(self) -> dict[str, Any]:
        """The tokenizer_config.json that came with the file, or nothing."""
        config = self.companion_json(CONFIG)
        if "added_tokens_decoder" not in config:  # As transformers reads them.
            return config | self.companion_json(TOKENS_MAP)
        return config

    def companion_json(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads(self.companions.get(name, b"{}")))
        except (ValueError, TypeError, RecursionError) as error:
            raise TokenloupeError(
                say(
                    "The {config} beside {file} is damaged ({cause}). Repair it or move it away.",
                    config=name,
                    file=self.file_name,
                    cause=error,
                )
            ) from error

    @property
    def chat_templates(self) -> dict[str, str]:
        """The chat templates by name, such as "default" and "tool_use".

        As in transformers, any template file puts all of the config's templates aside.
        """
        default_first = sorted(self.companions, key=lambda file: (file != TEMPLATE, file))
        if files := {name: file for file in default_first if (name := template_name(file))}:
            return {name: text_of(self.companions[file], file) for name, file in files.items()}
        stated = self.config.get("chat_template") or {}
        if isinstance(stated, str):
            return {"default": stated}
        if isinstance(stated, list) and all(isinstance(each, dict) for each in stated):
            stated = {str(each.get("name")): each.get("template") for each in stated}
        if isinstance(stated, dict) and all(isinstance(each, str) for each in stated.values()):
            return dict(stated)
        raise TokenloupeError(
            say(
                "The chat_template of the tokenizer_config.json beside {file} is neither a template nor a "
                "list of named ones. Repair it.",
                file=self.file_name,
            )
        )

    @property
    def named_tokens(self) -> dict[str, str]:
        """The tokens that transformers hands a chat template, by names such as "eos_token"."""
        named = {key: token for key, token in self.config.items() if key.endswith("_token")}
        if isinstance(extra := self.config.get("extra_special_tokens"), dict):
            named |= extra
        texts = {key: each.get("content") if isinstance(each, dict) else each for key, each in named.items()}
        return {key: text for key, text in texts.items() if text and isinstance(text, str)}

    def configured_token(self, role: str) -> str | None:
        """The config's token for a role such as "eos"."""
        return self.named_tokens.get(f"{role}_token")
