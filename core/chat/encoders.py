"""Write prompts with Meta's and Mistral's own encoders."""

import hashlib
import re
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from cachetools import LRUCache, cached

from .. import catalog
from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..formats.base import by_fingerprint, wrap_errors
from ..text.messages import say
from .chunks import Chunk, Prompt, Refusal
from .makers import ChatFormat
from .requests import ChatRequest

# Meta's Llama 4 encoder imports torch. For text it is Llama 3's with these names, and with <|eom|> after
# a tool's call or result, as the tests check.
LLAMA4_NAMES = {
    "<|start_header_id|>": "<|header_start|>",
    "<|end_header_id|>": "<|header_end|>",
    "<|eot_id|>": "<|eot|>",
}
MISTRAL_ID = re.compile(r"[A-Za-z0-9]{9}")


def write(
    tokenizer: Tokenizer, format_: ChatFormat, requests: Sequence[ChatRequest]
) -> list[Prompt | Refusal]:
    encode: Callable[[ChatRequest], list[int]]
    # Load the maker's code first, so that a failure to do so is not taken for a fault of each request.
    with wrap_errors(
        say("Can't load {source}", source=format_.source),
        say("Install the version that Tokenloupe requires."),
    ):
        if format_.encoder == "mistral":
            modes = {request.ending == "closed" for request in requests}
            encode = partial(_mistral, {closed: _mistral_encoder(tokenizer, closed) for closed in modes})
        else:
            encode = _Llama(tokenizer, LLAMA4_NAMES if format_.encoder == "llama4" else {}).dialog
    refused = say("The chat format refuses this conversation"), say("Change the messages to suit it.")
    prompts: list[Prompt | Refusal] = []
    for request in requests:
        try:
            with wrap_errors(*refused):
                prompts.append(Prompt((Chunk.of(tokenizer, encode(request)),)))
        except TokenloupeError as error:
            prompts.append(Refusal(error.message))
    return prompts


class _Llama:
    """Stands in for the tokenizer of Meta's ChatFormat, which saves loading the vocabulary again."""

    def __init__(self, tokenizer: Tokenizer, renamed: Mapping[str, str]) -> None:
        from llama_models.llama3 import chat_format

        own = tokenizer.special_tokens
        self.special_tokens = own | {name: own[new] for name, new in renamed.items()}
        self._tokenizer = tokenizer
        self._format = chat_format.ChatFormat(self)

    def encode(self, text: str, *, bos: bool, eos: bool) -> list[int]:
        return self._tokenizer.encode(text)  # A dialog asks for neither.

    def dialog(self, request: ChatRequest) -> list[int]:
        from llama_models.datatypes import RawMessage, ToolCall, ToolPromptFormat

        first, *reply_header = self._format.encode_dialog_prompt([]).tokens
        ids = [first]
        for message in request.messages:
            # Validation would refuse nested arguments, which the format itself writes.
            calls = [ToolCall.model_construct(tool_name=c.name, arguments=c.parsed) for c in message.calls]
            raw = RawMessage(role=message.role, content=message.content, tool_calls=calls)
            ids += self._format.encode_message(raw, ToolPromptFormat.json)[0]
            if calls or message.role == "tool":
                ids[-1] = self.special_tokens.get("<|eom|>", ids[-1])
        return {"reply": ids + reply_header, "closed": ids, "prefill": ids[:-1]}[request.ending]


def _mistral(encoders: Mapping[bool, Any], request: ChatRequest) -> list[int]:
    from mistral_common.protocol.instruct.request import ChatCompletionRequest

    answered, messages = request.answered_calls(), []
    for index, message in enumerate(request.messages):
        calls = tuple(call._replace(id=_mistral_id(call.id)) for call in message.calls)
        message = message._replace(calls=calls, reasoning="", name="")
        if call := answered.get(index):
            message = message._replace(call_id=_mistral_id(call.id), name=call.name)
        messages.append(message.as_openai())
    if request.ending == "prefill" and messages[-1]["role"] == "assistant":
        messages[-1]["prefix"] = True
    tools = [  # The prompt has only these keys, and the library refuses others, such as `strict`.
        {"function": function | {"parameters": function["parameters"] or {}}}
        for function in request.functions
    ]
    body = {"messages": messages, "tools": tools or None}
    encoder = encoders[request.ending == "closed"]
    return encoder.encode_chat_completion(ChatCompletionRequest.model_validate(body)).tokens


def _mistral_id(call_id: str) -> str:
    """Give a call an id that Mistral takes: its last nine letters and digits, as in vLLM, or else a hash."""
    last = call_id[-9:]
    return last if MISTRAL_ID.fullmatch(last) else hashlib.sha256(call_id.encode()).hexdigest()[:9]


@cached(LRUCache(4), by_fingerprint, condition=threading.Condition())
def _mistral_encoder(tokenizer: Tokenizer, is_closed: bool) -> Any:
    """Load Mistral's encoder. Only the mode for fine-tuning lets the assistant speak last."""
    from mistral_common.protocol.instruct.validator import ValidationMode
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    entries = (e for e in catalog.tokenizers().values() if e.sha256 == tokenizer.blueprint.sha256)
    with tempfile.TemporaryDirectory() as folder:  # The library reads paths, and the version off the name.
        path = Path(folder, next((Path(str(e.file)).name for e in entries), "tekken.json"))
        path.write_bytes(tokenizer.blueprint.data.removeprefix(b"\xef\xbb\xbf"))
        mode = ValidationMode.finetuning if is_closed else ValidationMode.test
        return MistralTokenizer.from_file(path, mode)
