"""Show a user's text, a token or a file name exactly as it is, wherever markup would be read."""

import html as _html
import re

# Control characters draw nothing, or are dropped on the way, so each becomes its Unicode picture.
_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\n\t"} | {0x7F: 0x2421}
_SURROGATE = re.compile("[\ud800-\udfff]")

# Streamlit rewrites arrows, :emoji: and addresses after Markdown has undone the escapes. An empty
# span inside each keeps it from matching, and adds no character to the page.
_SPAN = ":small[]"
_MARKUP = re.compile(r"(?P<split>[-<>~](?=[->=])|:(?=\S)|@)|[!#$&*+<=>\[\\\]_`{|}~:-]|(?<=\d)[.)](?!\S)")
_WEB_ADDRESS = re.compile(r"(?<=www)(?=\.)", re.IGNORECASE)
_COLLAPSING_SPACE = re.compile(r"^ | $|(?<= ) ", re.MULTILINE)


def visible(text: str) -> str:
    """Replace control characters other than newline and tab: NUL becomes ␀."""
    return _SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.translate(_PICTURES))


def shorten(text: str, limit: int) -> str:
    """Cut a text to at most `limit` characters, with … at the cut."""
    return text if len(text) <= limit else text[: limit - 1] + "…"


def markdown(text: str) -> str:
    """Escape text for st.markdown, captions, messages, headings, help, and widget and button labels.

    The options of a selectbox or multiselect, and dataframe cells, are already literal.
    """
    escaped = _MARKUP.sub(lambda found: "\\" + found[0] + (_SPAN if found["split"] else ""), visible(text))
    escaped = _WEB_ADDRESS.sub(_SPAN, escaped)
    return _COLLAPSING_SPACE.sub("&nbsp;", escaped).replace("\t", "&#9;").replace("\n", "  \n")


def html(text: str) -> str:
    """Escape text for an element's content or a quoted attribute in st.html."""
    return _html.escape(visible(text))


def plotly(text: str) -> str:
    """Escape text for Plotly's titles, tick labels, legends and hover text."""
    return _html.escape(visible(text), quote=False).replace("%{", "%&#123;")
