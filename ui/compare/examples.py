"""Example texts, each with the tokenizers that make its point."""

from typing import NamedTuple

import streamlit as st

from core.text.messages import say

from ..shell import language, page
from ..shell.language import local, tr
from ..url import links


class ExampleText(NamedTuple):
    title: str
    text: str
    tokenizers: list[str]
    point: str


# These come with packages, so the page opens with no network.
PACKAGED = ["llama3", "llama4", "mistral-tekken", "mistral-v1"]
OPENING = (
    "The lighthouse keeper logged 12,480 seabirds, unbelievably, by noon.\n"
    "Smørrebrød in København, 小笼包 in 上海, then home: total_km += 8231 🚲"
)
_OPENINGS = {
    "zh": "灯塔看守人一上午记下了 12,480 只海鸟，真是不可思议。\n"
    "在上海吃小笼包，在 København 吃 smørrebrød，然后回家：total_km += 8231 🚲"
}
EXAMPLES = {
    "English": ExampleText(
        say("English"),
        "Common words cost one token each. Rarer ones, like photosynthesizing, antidisestablishmentarian "
        "or Kierkegaard's, fall into pieces, and SHOUTING COSTS EXTRA.",
        PACKAGED,
        say("Tokenizers agree on common words, and part ways on rare ones."),
    ),
    "Chinese": ExampleText(
        say("Chinese"),
        "今天早上下了一场小雨，我们在河边的茶馆里坐了很久，聊起了小时候的事情。",
        ["deepseek-v3", "llama4", "llama3", "gpt2"],
        say("A vocabulary trained on Chinese holds words. Others spend several tokens on a character."),
    ),
    "Dutch": ExampleText(
        say("Dutch"),
        "De arbeidsongeschiktheidsverzekering van de fietsenmaker dekt geen waterschade, "
        "zei de verzekeringsmaatschappij gisterenmiddag.",
        ["xlm-roberta", "o200k", "llama3", "gpt2"],
        say("Long compounds show whether a tokenizer knows their parts."),
    ),
    "Code": ExampleText(
        say("Code"),
        "def mean(values):\n    if not values:\n        raise ValueError('empty')\n"
        "    return sum(values) / len(values)\n",
        ["llama3", "starcoder", "gpt2", "t5"],
        say("GPT-2 pays for indentation space by space, and T5 drops it along with the line breaks."),
    ),
    "Digits": ExampleText(
        say("Digits"),
        "1234567 + 89012 = 1323579, pi is 3.14159265, and the date is 2031-07-19.",
        ["llama3", "mistral-tekken", "gpt2"],
        say("Digits go in threes, one by one, or however they were common in training."),
    ),
    "Whitespace": ExampleText(
        say("Whitespace"),
        "one  two    four        eight\n\tone tab\n\t\ttwo tabs\n\n\ntrailing   ",
        ["llama3", "mistral-v1", "gpt2", "bert-cased"],
        say("A run of spaces is one token, many, or none."),
    ),
    "Emoji": ExampleText(
        say("Emoji"),
        "Lab day 👩‍🔬 went well 👍🏽 so we sailed ⛵ to 🇳🇴 and ate 🍕",
        ["llama4", "llama3", "gemma", "bert-uncased"],
        say("One picture can be several code points, and many more tokens."),
    ),
    "Right-to-left": ExampleText(
        say("Right-to-left"),
        "הספרייה החדשה נפתחת מחר בשעה 9 בבוקר.\nتفتح المكتبة الجديدة أبوابها صباح الغد.",
        ["llama4", "mistral-tekken", "llama3", "mistral-v1"],
        say("Hebrew and Arabic, in words or letter by letter."),
    ),
}


def opening_text() -> str:
    return _OPENINGS.get(language.current().locale.partition("_")[0], OPENING)


def draw(text: str) -> None:
    """Draw the row of examples, with the one in the box marked."""
    st.session_state["compare-example"] = _name(text)
    with page.row("center", gap="xsmall"):
        st.caption(tr("Try"), width="content")
        st.pills(
            tr("Examples"),
            list(EXAMPLES),
            format_func={name: local(each.title) for name, each in EXAMPLES.items()}.__getitem__,
            key="compare-example",
            on_change=_choose,
            label_visibility="collapsed",
        )


def point(text: str) -> str:
    """Say what this text shows, if it is one of the examples."""
    return local(EXAMPLES[name].point) if (name := _name(text)) else ""


def _name(text: str) -> str | None:
    return next((name for name, example in EXAMPLES.items() if example.text == text), None)


def _choose() -> None:
    if name := st.session_state["compare-example"]:
        links.open_example(
            text=EXAMPLES[name].text,
            t=EXAMPLES[name].tokenizers,
            page=None,
            word=None,
            a=None,
            b=None,
        )
