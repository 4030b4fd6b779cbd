"""The tokenizer that a design starts from, with all that its folder must keep."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from .. import catalog, chat
from ..catalog.tokenizer_files import TokenizerFiles
from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..formats.base import wrap_errors
from ..formats.blueprint import CONFIG, TOKENS_MAP, template_name
from ..progress import Progress
from ..text.messages import advise, say, sentences
from . import behaviour
from .chat_templates import chat_config
from .converting import to_draft
from .draft import Draft, Json
from .outputs import MODEL_CONFIG, Files, as_json
from .repository import Repository
from .weights.model import ModelWeights, open_weights


@dataclass(frozen=True, eq=False)
class DesignBase:
    """Plain data, which can be sent to a worker and back."""

    files: TokenizerFiles
    draft: Draft
    config_files: Files  # tokenizer_config.json, and any templates.
    behaviour: Json | None  # Of the base in transformers, if that loads it.
    notes: Sequence[str]
    repository: Repository | None = None
    weights: ModelWeights | None = None

    @property
    def name(self) -> str:
        name = self.files.name
        return Path(name).expanduser().resolve().name if self.files.is_from_path else name

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return self.files.build()

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def with_weights(self, progress: Progress) -> "DesignBase":
        """Open the model, and keep every token that its configs name."""
        if self.repository is None:
            fact = say("{name} is a tokenizer without a model.", name=self.name)
            advice = say("For --weights, give a model's folder or its Hub id.")
            raise TokenloupeError(advise(fact, advice, "--weights"))
        weights = open_weights(self.repository, self.draft, progress)
        named = frozenset(self.draft.pieces[at] for at in weights.named_ids if at in self.draft.pieces)
        draft = replace(self.draft, pinned=named)
        return _with_loaded(replace(self, draft=draft, weights=weights), self.tokenizer)


def open_base(
    files: TokenizerFiles,
    tokenizer: Tokenizer,
    model: catalog.Model | None = None,
    repository: Repository | None = None,
    *,
    is_trusted: bool = True,
) -> DesignBase:
    """Open a base. `model` is the catalog's model that was named. Only a trusted config is loaded."""
    draft, blueprint = to_draft(tokenizer), files.blueprint
    notes, seen = [*tokenizer.notes, *draft.notes], None
    if is_trusted and (auto := _in_transformers(files, draft, repository, notes)) is not None:
        with wrap_errors(say("transformers can't call {name}", name=files.name), say("Repair its config.")):
            draft = behaviour.as_its_class(draft, auto)
            config = behaviour.config_of_class(auto, draft, blueprint.config)
            seen = behaviour.observe(auto)
    else:
        entry = files.entry if files.entry and (not model or model.hub in ("", files.entry.hub)) else None
        config = behaviour.config_by_custom(tokenizer, draft, entry.model_max_length if entry else None)

    templates = {name: data for name, data in blueprint.companions.items() if template_name(name)}
    if blueprint.chat_templates and not templates:
        named = [{"name": name, "template": text} for name, text in blueprint.chat_templates.items()]
        config["chat_template"] = blueprint.config["chat_template"] if len(named) == 1 else named
    elif not templates and seen is None:
        try:
            config |= chat_config(tokenizer, _chat_format(files, model), config, notes)
        except chat.NoTemplate:
            pass
        except TokenloupeError as error:
            notes.append(sentences(say("The files lack the chat template."), error.message))
    draft = behaviour.with_special(draft, {piece: draft.vocab[piece] for piece in behaviour.named_in(config)})
    written = {CONFIG: as_json(config), **templates}
    return _with_loaded(DesignBase(files, draft, written, seen, notes, repository), tokenizer)


def _in_transformers(
    files: TokenizerFiles, draft: Draft, repository: Repository | None, notes: list[str]
) -> Any:
    """Load the base with `AutoTokenizer`. Give None where it has no config or can't be loaded, and say so."""
    blueprint = files.blueprint
    beside = [name for name in (MODEL_CONFIG, TOKENS_MAP) if repository and name in repository.sizes]
    if blueprint.format in ("gguf", "tekken") or not (beside or CONFIG in blueprint.companions):
        return None
    given = {name: repository.read(name) for name in beside if repository}
    main = "tokenizer.json" if blueprint.format == "tokenizer.json" else blueprint.file_name
    with suppress(Exception):  # Its class may need code of its own, another package or other files.
        auto = behaviour.load_auto(given | dict(blueprint.companions) | {main: blueprint.data})
        if behaviour.has_vocabulary(auto, draft):
            return auto
    notes.append(
        say(
            "AutoTokenizer can't load the base, so the new config is written from the base's files. "
            "Check its special tokens and length limit."
        )
    )
    return None


def _chat_format(files: TokenizerFiles, model: catalog.Model | None) -> chat.ChatFormat:
    if model and model.chat:
        return chat.catalog_format(model.chat)
    return chat.own_format(files.name, files.blueprint)


def _with_loaded(base: DesignBase, tokenizer: Tokenizer) -> DesignBase:
    """Spare the base loading a tokenizer that is loaded already."""
    vars(base)["tokenizer"] = tokenizer
    return base
