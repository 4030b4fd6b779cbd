"""Find a chat format: a template that came with a tokenizer, or one that the catalog names."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from .. import catalog
from ..catalog import chat_formats
from ..errors import TokenloupeError
from ..formats import Blueprint
from ..formats.blueprint import CONFIG, TEMPLATE, template_name
from ..text.messages import listed, say
from .requests import ChatRequest, Tool


class NoTemplate(TokenloupeError):
    """No chat format is known for this model."""


class MeasuredError(NamedTuple):
    """How far an estimate was from the host's own counts, on requests that it was not fitted to."""

    requests: int
    exact: float  # The share of them.
    within_5: float  # The share within 5%.
    mean: float  # Of the absolute error, as a share of the host's count.


@dataclass(frozen=True)
class ChatFormat:
    """All that it takes to write a model's prompts, as plain data that can be sent to a worker."""

    source: str  # Where it comes from, to follow "from".
    encoder: str = "template"
    template: str = field(default="", repr=False)
    tools_template: str = field(default="", repr=False)  # For requests with tools, where that is another.
    variables: Mapping[str, Any] = field(default_factory=dict)
    special_tokens: Mapping[str, int] = field(default_factory=dict)
    efforts: Mapping[str, str] = field(default_factory=dict)  # The template's names for the API's.
    omits_forbidden_tools: bool = False
    layout: str = ""  # Which of its maker's layouts a hosted model has.
    constants: Mapping[str, Mapping[str, int]] = field(default_factory=dict)  # For each of its APIs.
    error: MeasuredError | None = None  # Of an estimate.

    @property
    def approximate(self) -> bool:
        """A hosted model's format is unpublished, so its count is an estimate."""
        return bool(self.constants)

    @property
    def note(self) -> str:
        """Say where the count comes from, and how far off an estimate was."""
        if self.error is None:
            return say("Counted with {source}.", source=self.source)
        return say(
            "An estimate, since the format is unpublished. On {requests:,} real requests it was exact for "
            "{exact:.0%} and within 5% for {within_5:.0%}.",
            **self.error._asdict(),
        )

    def tools_of(self, request: ChatRequest) -> tuple[Tool, ...]:
        return () if self.omits_forbidden_tools and request.tool_choice == "none" else request.tools

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()


def catalog_format(format_id: str) -> ChatFormat:
    """Get a format of the catalog. A template is downloaded on first use."""
    entry = chat_formats.chat_formats()[format_id]
    data = chat_formats.fetch(entry)
    if entry.hub:
        return _from_config(_describe(entry), Blueprint("transformers", CONFIG, data, {CONFIG: data}))
    found = ChatFormat(
        _describe(entry),
        entry.encoder,
        data.decode(),
        variables=entry.variables,
        special_tokens=entry.special_tokens,
        efforts=entry.efforts,
        omits_forbidden_tools=entry.omits_forbidden_tools,
        layout=entry.layout,
        constants=entry.constants,
        error=MeasuredError(**entry.error) if entry.error else None,
    )
    if entry.without_tools:
        return replace(
            found, template=catalog_format(entry.without_tools).template, tools_template=found.template
        )
    return found


def _describe(entry: chat_formats.ChatEntry) -> str:
    if entry.constants:
        return say("our estimate for {family}", family=entry.source)
    if entry.encoder != "template":
        return say("the maker's encoder in {package}", package=entry.source)
    if entry.copied_by:
        return say("{keeper}'s copy of the template of {model}", keeper=entry.copied_by, model=entry.source)
    return say("the template of {model}", model=entry.source)


def own_format(name: str, blueprint: Blueprint) -> ChatFormat:
    """Find the format that a tokenizer's files hold or imply, or raise NoTemplate."""
    if blueprint.chat_templates:
        has_files = any(map(template_name, blueprint.companions))
        return _from_config(say("its own {file}", file=TEMPLATE if has_files else CONFIG), blueprint)
    if blueprint.format == "tekken":
        return catalog_format("mistral")
    if not blueprint.config:  # With one, it is some model's that may only share a catalog tokenizer's file.
        for entry in catalog.tokenizers().values():
            if entry.chat and (entry.sha256, entry.settings) == (blueprint.sha256, blueprint.settings):
                return catalog_format(entry.chat)
    raise NoTemplate(
        say(
            "No chat template is known for {name}. If its maker has one, load the tokenizer "
            "together with its tokenizer_config.json or chat_template.jinja.",
            name=name,
        )
    )


def _from_config(source: str, blueprint: Blueprint) -> ChatFormat:
    templates = blueprint.chat_templates
    if "default" not in templates:
        raise TokenloupeError(
            say(
                "{file} comes with chat templates named {names}, and none named “default”. "
                "Put that one beside it, as chat_template.jinja.",
                file=blueprint.file_name,
                names=listed(templates),
            )
        )
    tools_template = templates.get("tool_use", "")
    return ChatFormat(source, "template", templates["default"], tools_template, blueprint.named_tokens)
