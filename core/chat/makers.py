"""Find a chat format: a template that came with a tokenizer, or one that the catalog names."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

from .. import catalog
from ..catalog import chat_formats
from ..errors import TokenloupeError
from ..formats import Blueprint


class NoTemplate(TokenloupeError):
    """No chat format is known for this model."""


@dataclass(frozen=True)
class ChatFormat:
    """All that it takes to write a model's prompts, as plain data that can be sent to a worker."""

    source: str  # Where it comes from, to follow "from".
    encoder: str = "template"
    template: str = field(default="", repr=False)
    tools_template: str = field(default="", repr=False)  # For requests with tools, where that is another.
    variables: Mapping[str, str] = field(default_factory=dict)
    special_tokens: Mapping[str, int] = field(default_factory=dict)
    constants: Mapping[str, int] = field(default_factory=dict)

    @property
    def approximate(self) -> bool:
        """A hosted model's format is unpublished, and its maker calls the constants an estimate."""
        return self.encoder == "openai"

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()


def catalog_format(format_id: str) -> ChatFormat:
    """Get a format of the catalog. A template is downloaded on first use."""
    entry = chat_formats.chat_formats()[format_id]
    data = chat_formats.fetch(entry)
    if entry.hub:
        return _configured(entry.source, json.loads(data))
    found = ChatFormat(
        entry.source, entry.encoder, data.decode(), "", entry.variables, entry.special_tokens, entry.constants
    )
    if entry.without_tools:
        return replace(
            found, template=catalog_format(entry.without_tools).template, tools_template=found.template
        )
    return found


def own_format(name: str, blueprint: Blueprint) -> ChatFormat:
    """Find the format that a tokenizer's files hold or imply, or raise NoTemplate."""
    if own := blueprint.companions.get("chat_template.jinja"):
        config = {**blueprint.config, "chat_template": own.decode("utf-8-sig", "replace")}
        return _configured("its chat_template.jinja", config)
    if blueprint.config.get("chat_template"):
        return _configured("its tokenizer_config.json", blueprint.config)
    if blueprint.format == "tekken":
        return catalog_format("mistral")
    if not blueprint.config:  # With one, it is some model's that may only share a catalog tokenizer's file.
        for entry in catalog.tokenizers().values():
            if entry.chat and (entry.sha256, entry.settings) == (blueprint.sha256, blueprint.settings):
                return catalog_format(entry.chat)
    raise NoTemplate(
        f"No chat template is known for {name}. If its maker has one, load the tokenizer "
        "together with its tokenizer_config.json or chat_template.jinja."
    )


def _configured(source: str, config: Mapping[str, Any]) -> ChatFormat:
    """A config holds one template or a list of named ones, and the tokens that they may write."""
    stated = config["chat_template"]
    listed = stated if isinstance(stated, list) else [{"name": "default", "template": stated}]
    named = {str(each.get("name")): each.get("template") for each in listed if isinstance(each, dict)}
    template, tools_template = named.get("default"), named.get("tool_use", "")
    if not isinstance(template, str) or not isinstance(tools_template, str):
        raise TokenloupeError(
            "The chat_template is neither a template nor a list with one named “default”. "
            "Repair its tokenizer_config.json."
        )
    tokens = {
        key: value.get("content") if isinstance(value, dict) else value for key, value in config.items()
    }
    variables = {
        key: text for key, text in tokens.items() if key.endswith("_token") and isinstance(text, str)
    }
    return ChatFormat(source, "template", template, tools_template, variables)
