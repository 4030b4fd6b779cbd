"""Captions, warnings and errors. Each is drawn as plain text, in the visit's language."""

import streamlit as st

from core.text import markup
from core.text.messages import fact_of, option_of, say, sentences

from .language import local

# A page has boxes where the command line has flags. For each flag, what to say in place of its advice.
ADVICE = {
    "unit": say("“A document is” sets where the text is cut."),
    "column": say("“Columns” sets what is counted."),
    "encoding": say("“Encoding” sets how the bytes are read."),
    "header": say("“No header” sets whether the first row is counted."),
    "delimiter": say("“Separator” sets what separates the cells."),
    "quoting": say("“Quotation marks” sets whether they are part of the text."),
    "chat": say("The Requests page counts them as a model receives them."),
    "reference": say("Choose one under “Compared with”."),
    "replace": say("Choose another name."),
    "--lowercase": say("“Letter case” overrides this."),
    "--pre-tokenizer": say("Choose one under “Pre-tokenizer”."),
    "--pattern": say("Give one under “Split pattern”."),
    "--test": say("Give more documents, or choose a text to test on."),
    "--add": say("Add fewer, or give more text."),
    "--keep-size": say("Choose “Extend, same size”."),
    "--size": say("Choose another size."),
    "--output": say("Choose another folder."),
    "--replace": say("Choose another folder."),
    "--weights": say("Choose another model."),
    "train": say("Choose “Start again”, or another base."),
}


def plain(message: str) -> str:
    """Write a message as Markdown that shows it as it is, with the page's advice."""
    if (option := option_of(message)) in ADVICE:
        message = sentences(fact_of(message), ADVICE[option])
    return markup.markdown(local(message))


def caption(*lines: str) -> None:
    if any(lines):
        st.caption("  \n".join(map(plain, filter(None, lines))))


def info(message: str, icon: str = "") -> None:
    st.info(plain(message), icon=f":material/{icon}:" if icon else None)


def success(message: str, icon: str) -> None:
    st.success(plain(message), icon=f":material/{icon}:")


def warning(message: str, icon: str = "warning") -> None:
    st.warning(plain(message), icon=f":material/{icon}:")


def error(message: str, subject: str = "") -> None:
    st.error((f"**{plain(subject.strip())}**: " if subject else "") + plain(message), icon=":material/error:")
