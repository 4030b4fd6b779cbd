"""A conversation in each maker's chat format: the template's tokens apart from the messages'."""

import json
from collections.abc import Sequence

import streamlit as st

from core import catalog, chat
from core.chat import Chat, Message
from core.errors import TokenloupeError
from core.formats import Tokenizer, repaired

from .. import links, page
from ..text import html, markdown
from . import explain_parts as parts
from .chips import chips

KEYS: tuple[str, ...] = ("chat",)
EARLIER = (Message("system", "You are a concise assistant."),)
MAX_DRAWN = 300  # Tokens of one message, or of one stretch of template.


def render(text: str, tokenizers: list[Tokenizer]) -> None:
    parts.load_style()
    results, editor = st.columns([13, 8])
    with editor:
        earlier = _edit(links.read("chat", _parse, list(EARLIER)))
    with results:
        _results([*earlier, Message("user", text)], tokenizers)


def _parse(raw: str) -> list[Message]:
    try:
        messages = [Message(*pair) for pair in json.loads(raw)]
    except (ValueError, TypeError, RecursionError):
        raise ValueError("not a list of messages") from None
    if not all(role in chat.ROLES and isinstance(content, str) for role, content in messages):
        raise ValueError("not a list of messages")
    if len(messages) >= chat.MAX_MESSAGES:
        raise ValueError(f"more than {chat.MAX_MESSAGES - 1} messages")
    return [Message(role, repaired(content)) for role, content in messages]


def _param(messages: Sequence[Message]) -> dict[str, str]:
    return {"chat": json.dumps(list(messages), ensure_ascii=False, separators=(",", ":"))}


def _edit(messages: list[Message]) -> list[Message]:
    with st.container(key="chat-messages", gap="xsmall", border=True):
        st.markdown("**Earlier messages**")
        st.caption("Your text above is the user’s last message.")
        for at in range(len(messages)):
            _message(messages, at)
        role = "assistant" if messages and messages[-1].role == "user" else "user"
        added = [Message("user", "Hello!"), Message("assistant", "Hello. What can I do for you?")]
        longer = [*messages, *(added[1:] if role == "assistant" else added)]
        st.button(
            "Add a turn",
            icon=":material/add:",
            on_click=links.update,
            kwargs=_param(longer),
            disabled=len(longer) >= chat.MAX_MESSAGES,
        )
        if not links.fits(_param(messages)["chat"]):
            st.caption("These messages are too long for a link, and are kept for this visit only.")
    return messages


def _message(messages: list[Message], at: int) -> None:
    role, content = messages[at]

    def replaced(*new: Message) -> dict[str, str]:
        return _param([*messages[:at], *new, *messages[at + 1 :]])

    with st.container(horizontal=True, gap="xsmall", wrap=False):
        st.selectbox(
            f"Role of message {at + 1}",
            chat.ROLES,
            label_visibility="collapsed",
            width=120,
            **links.bound(f"role-{at}", role, lambda new: replaced(Message(new, content))),
        )
        st.text_area(
            f"Message {at + 1}",
            label_visibility="collapsed",
            height="content",
            **links.bound(f"message-{at}", content, lambda new: replaced(Message(role, new))),
        )
        st.button(
            "Remove", key=f"chat-remove-{at}", type="tertiary", on_click=links.update, kwargs=replaced()
        )


def _results(messages: list[Message], tokenizers: list[Tokenizer]) -> None:
    if (size := sum(len(message.content) for message in messages)) > chat.MAX_CHARS:
        st.info(
            f"A chat may hold {chat.MAX_CHARS:,} characters, and this one has {size:,}. Shorten the text."
        )
        return
    chats: list[tuple[Tokenizer, Chat]] = []
    without, failures = [], []
    with st.spinner("Applying the chat formats…"):
        for tokenizer in tokenizers:
            try:
                chats.append((tokenizer, chat.encode(tokenizer, messages)))
            except chat.NoTemplate:
                without.append(tokenizer.name)
            except TokenloupeError as error:
                failures.append(f"**{markdown(tokenizer.name)}**: {markdown(str(error))}")
    if chats:
        page.answer(_answer(chats), "Counted as a prompt that is ready for the assistant’s reply.")
        parts.draw(_bars(chats))
    for failure in failures:
        st.warning(failure, icon=":material/block:")
    parts.draw("".join(_card(tokenizer, result) for tokenizer, result in chats))
    if without:
        known = ", ".join(entry.id for entry in catalog.tokenizers().values() if entry.chat)
        st.info(
            markdown(
                f"No chat template is known for {', '.join(without)}, and none is made up. These have one: "
                f"{known}, and any that you add with its tokenizer_config.json or chat_template.jinja."
            ),
            icon=":material/info:",
        )


def _answer(chats: list[tuple[Tokenizer, Chat]]) -> str:
    ordered = sorted(chats, key=lambda pair: pair[1].overhead)
    (cheapest, least), (dearest, most) = ordered[0], ordered[-1]
    lead = f"The template adds {least.overhead:,} token{'s' * (least.overhead != 1)}"
    if least.overhead == most.overhead:
        return f"{lead} in {cheapest.name if len(chats) == 1 else 'each of them'}."
    return f"{lead} in {cheapest.name}, and {most.overhead:,} in {dearest.name}."


def _bars(chats: list[tuple[Tokenizer, Chat]]) -> str:
    longest = max(1, *(len(result.ids) for _, result in chats))
    rows = "".join(
        f'<b>{html(tokenizer.name)}</b><div class="bar" aria-hidden="true">'
        f'<span class="of-template" style="width:{result.overhead / longest:.2%}"></span>'
        f'<span class="of-content" style="width:{result.content / longest:.2%}"></span></div>'
        f'<span class="quiet">{result.overhead:,} template + {result.content:,} content = '
        f"<b>{len(result.ids):,}</b></span>"
        for tokenizer, result in chats
    )
    legend = '<span class="key of-template"></span>Template &ensp;<span class="key of-content"></span>Content'
    return f'<p class="quiet">Tokens in the prompt: &ensp;{legend}</p><div class="bars">{rows}</div>'


def _card(tokenizer: Tokenizer, result: Chat) -> str:
    runs = ""
    for owner, ids in result.runs():
        drawn = chips([tokenizer.token(token_id) for token_id in ids[:MAX_DRAWN]], muted=owner is None)
        more = f'<span class="quiet"> … {len(ids) - MAX_DRAWN:,} more </span>' * (len(ids) > MAX_DRAWN)
        runs += f'<span class="{"template" if owner is None else "content"}">{drawn}{more}</span>'
    notes = "".join(f'<p class="warn">⚠ {html(note)}</p>' for note in result.notes)
    share = result.overhead / len(result.ids) if result.ids else 0
    return (
        f'<section class="card chat"><header><h3>{html(tokenizer.name)}</h3>'
        f'<span class="quiet">{share:.0%} overhead, in grey · from {html(result.source)}</span>'
        f"</header>{notes}"
        f'<div class="tl-chips prompt" tabindex="0" role="group" aria-label="Prompt">{runs}</div>'
        f"<details><summary>Ids</summary>{parts.id_list(result.ids, 5000)}</details></section>"
    )
