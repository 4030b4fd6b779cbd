"""Find a tokenizer's chat format: a template that came with it, or its maker's encoder."""

import json
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

from .. import catalog, catalog_files
from ..errors import TokenloupeError
from ..explain.cache import Recent
from ..formats import Tokenizer
from ..formats.base import refusing
from ..formats.configured import ROLES as TOKEN_ROLES
from . import sandbox
from .messages import Conversation, Prompt

Writer = Callable[[Sequence[Conversation]], list[Prompt]]

# Meta's Llama 4 encoder imports torch. For text it is Llama 3's with these names, as the tests check.
LLAMA4_NAMES = {
    "<|start_header_id|>": "<|header_start|>",
    "<|end_header_id|>": "<|header_end|>",
    "<|eot_id|>": "<|eot|>",
}
_mistral_encoders: Recent[Any] = Recent(3)  # Each holds its own copy of the vocabulary.


class NoTemplate(TokenloupeError):
    """No chat format is known for this tokenizer."""


def chat_format(tokenizer: Tokenizer) -> tuple[str, Writer]:
    """Where the format comes from, and the function that applies it."""
    blueprint = tokenizer.blueprint
    if own := blueprint.companions.get("chat_template.jinja"):
        template = own.decode("utf-8-sig", "replace")
        return "its chat_template.jinja", partial(_templated, tokenizer, template, blueprint.config)
    if template := _stated(tokenizer, blueprint.config):
        return "its tokenizer_config.json", partial(_templated, tokenizer, template, blueprint.config)
    entries = (e for e in catalog.tokenizers().values() if e.sha256 == blueprint.sha256)
    entry = next((e for e in entries if e.chat and e.settings == blueprint.settings), None)
    chat = (entry and entry.chat) or {}
    if entry and "file" in chat:
        config = json.loads(catalog_files.chat_file(entry))
        return f"the template of {entry.hub}", partial(
            _templated, tokenizer, _stated(tokenizer, config), config
        )
    if chat.get("encoder") == "llama3":
        return "Meta's encoder in llama-models", partial(_llama, tokenizer, {})
    if chat.get("encoder") == "llama4":
        return "Meta's encoder in llama-models", partial(_llama, tokenizer, LLAMA4_NAMES)
    if chat.get("encoder") == "mistral-common" or blueprint.format == "tekken":
        return "Mistral's encoder in mistral-common", partial(_mistral, tokenizer)
    raise NoTemplate(
        f"No chat template is known for {tokenizer.name}. If its maker has one, load the tokenizer "
        "together with its tokenizer_config.json or chat_template.jinja."
    )


def _stated(tokenizer: Tokenizer, config: Mapping[str, Any]) -> str:
    """A config holds one template, or a list of named ones."""
    template = config.get("chat_template") or ""
    if isinstance(template, list):
        named = (each for each in template if isinstance(each, dict) and each.get("name") == "default")
        template = next(named, {}).get("template")
    if not isinstance(template, str):
        raise TokenloupeError(
            f"The chat_template of {tokenizer.name} is neither a template nor a list with one named "
            "“default”. Repair its tokenizer_config.json."
        )
    return template


def _templated(
    tokenizer: Tokenizer, template: str, config: Mapping[str, Any], conversations: Sequence[Conversation]
) -> list[Prompt]:
    """As transformers does it: render, then encode the whole text with special tokens read and none added."""
    stated = {f"{role}_token": config.get(f"{role}_token") for role in TOKEN_ROLES}
    names = {
        key: name.get("content") if isinstance(name, dict) else name for key, name in stated.items() if name
    }
    fixed = {**names, "add_generation_prompt": True, "tools": None, "documents": None}
    contexts = [{**fixed, "messages": [message._asdict() for message in each]} for each in conversations]
    prompts = []
    for text in sandbox.render(template, contexts):
        ids, edges = tokenizer.ids_and_edges(text, special=True)
        prompts.append(Prompt(ids, text.encode(), edges[1:]))
    return prompts


def _of_ids(tokenizer: Tokenizer, ids: list[int]) -> Prompt:
    pieces = [tokenizer.token_bytes(token_id) for token_id in ids]
    return Prompt(ids, b"".join(pieces), list(accumulate(map(len, pieces))))


class _AsLlama:
    """What Meta's ChatFormat asks of a tokenizer, which saves loading the vocabulary again."""

    def __init__(self, tokenizer: Tokenizer, renamed: Mapping[str, str]) -> None:
        own = tokenizer.special_tokens
        self.special_tokens = own | {name: own[new] for name, new in renamed.items()}
        self._tokenizer = tokenizer

    def encode(self, text: str, *, bos: bool, eos: bool) -> list[int]:
        return self._tokenizer.encode(text)  # A dialog asks for neither.


def _llama(
    tokenizer: Tokenizer, renamed: Mapping[str, str], conversations: Sequence[Conversation]
) -> list[Prompt]:
    from llama_models.datatypes import RawMessage
    from llama_models.llama3.chat_format import ChatFormat

    encoder = ChatFormat(_AsLlama(tokenizer, renamed))
    dialogs = ([RawMessage(role=role, content=content) for role, content in each] for each in conversations)
    return [_of_ids(tokenizer, encoder.encode_dialog_prompt(dialog).tokens) for dialog in dialogs]


def _mistral(tokenizer: Tokenizer, conversations: Sequence[Conversation]) -> list[Prompt]:
    from mistral_common.protocol.instruct.request import ChatCompletionRequest
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    def read() -> MistralTokenizer:
        with (
            tempfile.TemporaryDirectory() as folder
        ):  # The library reads paths, and the version off the name.
            entries = (e for e in catalog.tokenizers().values() if e.sha256 == tokenizer.blueprint.sha256)
            path = Path(folder, next((Path(str(e.file)).name for e in entries), "tekken.json"))
            path.write_bytes(tokenizer.blueprint.data.removeprefix(b"\xef\xbb\xbf"))
            return MistralTokenizer.from_file(path)

    with refusing("Mistral's encoder refuses this conversation", "Change the messages to suit it."):
        encoder = _mistral_encoders.get(tokenizer.blueprint.fingerprint, read)
        requests: Iterable[Any] = (
            ChatCompletionRequest.model_validate({"messages": [message._asdict() for message in each]})
            for each in conversations
        )
        return [_of_ids(tokenizer, encoder.encode_chat_completion(request).tokens) for request in requests]
