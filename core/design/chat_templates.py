"""A chat format as the keys of a tokenizer_config.json.

Meta and Mistral publish their formats as code. For plain conversations, one of the templates here
writes the same, and it is used only after it has given the ids that the maker's code does.
"""

import re

from .. import chat
from ..chat import ChatFormat, ChatRequest, Turn
from ..errors import TokenloupeError
from ..formats import Kind, Tokenizer
from ..text.messages import say, sentences
from .draft import Json

_IF_TOOLS = "{% if tools or messages | selectattr('tool_calls') | list %}"
_REFUSAL = "{{ raise_exception('This template writes no tools. Use the template of the model.') }}"
_TEMPLATE_FOR_ENCODER = {"harmony": "gpt-oss"}
_TOOLS_FOR_ENCODER = {"llama3": "llama3.1"}
_ANSWER = "Yes?"
_CONVERSATIONS = (
    [Turn("user", "Hello")],
    list(map(Turn, ("system", "user", "assistant", "user"), ("Be brief.", "Hi", _ANSWER, "Bye"))),
)
_LLAMA = (
    "{{ '<|begin_of_text|>' }}"
    "{% for m in messages %}{{ 'START' + m.role + 'END\\n\\n' + m.content + 'STOP' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ 'STARTassistantEND\\n\\n' }}{% endif %}"
)
# The system prompt opens the user's turn at PLACE or, where that is none, has tokens of its own.
_MISTRAL = (
    "{% set prompts = messages | selectattr('role', 'eq', 'system') | map(attribute='content') %}"
    "{% set system = prompts | join('\\n\\n') %}"
    "{% set turns = messages | rejectattr('role', 'eq', 'system') | list %}"
    "{% set at = PLACE %}{{ '<s>' }}"
    "{% if system and at is none %}{{ '[SYSTEM_PROMPT]' + system + '[/SYSTEM_PROMPT]' }}{% endif %}"
    "{% for m in turns %}{% if m.role == 'user' %}"
    "{% set lead = system + '\\n\\n' if system and loop.index0 == at else '' %}"
    "{{ '[INST]SPACE' + lead + m.content + 'SPACE[/INST]' }}"
    "{% else %}{{ 'SPACE' + m.content + '</s>' }}{% endif %}{% endfor %}"
)


def _fill(template: str, **values: str) -> str:
    return re.sub("|".join(values), lambda name: values[name[0]], template)


_PLAIN_TEMPLATES = (
    _fill(_LLAMA, START="<|start_header_id|>", END="<|end_header_id|>", STOP="<|eot_id|>"),
    _fill(_LLAMA, START="<|header_start|>", END="<|header_end|>", STOP="<|eot|>"),
    _fill(_MISTRAL, SPACE=" ", PLACE="0"),
    *(_fill(_MISTRAL, SPACE="", PLACE=place) for place in ("0", "(turns | length - 1) // 2 * 2", "none")),
)


def chat_config(base: Tokenizer, format_: ChatFormat, config: Json, notes: list[str]) -> Json:
    """Give the template, the tokens that it names, and an EOS that ends its turns."""
    if format_.approximate:
        return {}
    if format_.encoder in _TEMPLATE_FOR_ENCODER:
        format_ = chat.catalog_format(_TEMPLATE_FOR_ENCODER[format_.encoder])
    found: Json = {"chat_template": format_.template or _plain_template(base, format_, notes)}
    if format_.tools_template:
        named = {"default": format_.template, "tool_use": format_.tools_template}
        found["chat_template"] = [{"name": name, "template": text} for name, text in named.items()]
    found |= format_.variables
    ends, eos = _after_answer(base, format_), (config | found)["eos_token"]
    if ends and eos not in ends:  # A fine-tune would never learn to stop.
        found |= {"eos_token": ends[0], "pad_token": config["pad_token"] or eos}
    return found


def _plain_template(base: Tokenizer, format_: ChatFormat, notes: list[str]) -> str:
    from jinja2 import Template

    expected = [list(chat.encode(base, messages, format_).ids) for messages in _CONVERSATIONS]
    for template in _PLAIN_TEMPLATES:
        texts = [
            Template(template).render(messages=turns, add_generation_prompt=True) for turns in _CONVERSATIONS
        ]
        if base.encode_batch(texts, special=True) == expected:
            return _IF_TOOLS + _with_tools(format_, notes) + "{% else %}" + template + "{% endif %}"
    raise TokenloupeError(say("Its maker publishes the format only as code."))


def _with_tools(format_: ChatFormat, notes: list[str]) -> str:
    why = say("Its maker publishes their format only as code.")
    if format_.encoder in _TOOLS_FOR_ENCODER:
        try:
            return chat.catalog_format(_TOOLS_FOR_ENCODER[format_.encoder]).template.removesuffix("\n")
        except TokenloupeError as error:
            why = sentences(error.message)
    notes.append(sentences(say("The chat template refuses tools."), why))
    return _REFUSAL


def _after_answer(base: Tokenizer, format_: ChatFormat) -> list[str]:
    """The special tokens that close a conversation which ends with an answer."""
    tokens = chat.encode(base, ChatRequest(tuple(_CONVERSATIONS[1][1:3]), ending="closed"), format_).tokens
    last = max(at for at, token in enumerate(tokens) if _ANSWER[-1].encode() in token.data)
    return [token.piece for token in tokens[last + 1 :] if token.kind is Kind.SPECIAL]
