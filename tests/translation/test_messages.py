"""Each file in ui/locales has every string, and nothing else. `make messages` brings it up to date."""

import pickle
import re
from string import Formatter

import pytest

from core.errors import TokenloupeError
from core.text.messages import catalog_text, listed, say, say_count, sentences, translate
from tests.translation.extraction import SOURCE, calls, forms, read, template
from ui.shell import language

CODES = [code for code in language.names() if code != "en"]


def fields(text):
    return {
        (name, spec, conversion) for _, name, spec, conversion in Formatter().parse(text) if name is not None
    }


def test_every_template_is_a_literal_with_named_fields():
    faults = [
        f"{path}:{line}"
        for path in SOURCE
        if not path.samefile(language.__file__)  # `tr` hands its template to `say`.
        for line, _, templates in calls(path.read_bytes())
        if None in templates or not all(name.isidentifier() for name, *_ in fields(templates[-1]))
    ]
    assert faults == []


@pytest.mark.parametrize("code", CODES)
def test_the_file_has_every_string_and_no_other(code):
    found = read(code)
    wanted, held = ({message.id for message in each if message.id} for each in (template(code), found))
    assert wanted - held == set(), "Missing. Run `make messages`."
    assert (held - wanted) | set(found.obsolete) == set(), "Obsolete. Run `make messages`."


@pytest.mark.parametrize("code", CODES)
def test_every_string_is_translated_with_the_same_fields(code):
    messages = [message for message in read(code) if message.id]
    assert [message.id for message in messages if message.fuzzy or not all(forms(message.string))] == []
    differing = [
        message.id
        for message in messages
        if any(fields(text) not in map(fields, forms(message.id)) for text in forms(message.string))
        or fields(forms(message.string)[-1]) != fields(forms(message.id)[-1])
    ]
    assert differing == []


def test_chinese_keeps_to_its_glossary_and_punctuation():
    texts = [forms(message.string)[0] for message in read("zh") if message.id]
    assert [text for text in texts if re.search(r"词元|[\u4e00-\u9fff][,;:?!.(]", text)] == []


def test_an_error_is_translated_after_its_trip_and_keeps_a_users_text():
    name = "Cancel {x}"
    lines = say_count("{count:,} line", "{count:,} lines", 1200)
    message = sentences(
        say("Did you mean {names}?", names=listed([name, lines], either=True)), say("Repair it.")
    )
    error = pickle.loads(pickle.dumps(TokenloupeError(message)))
    chinese = language.load("zh")
    assert str(error) == "Did you mean Cancel {x} or 1,200 lines? Repair it."
    assert translate(error.message, chinese) == "你要找的是不是 Cancel {x}或1,200 行？请修复它。"
    assert translate("Cancel", chinese) == "Cancel"
    assert translate(catalog_text("a {note}"), chinese) == "a {note}"


@pytest.mark.parametrize(
    ("tag", "code"),
    [("zh-CN", "zh"), ("zh-Hans-SG", "zh"), ("ZH", "zh"), ("en-US", "en"), ("zu", None), ("", None)],
)
def test_a_browsers_tag_finds_its_language(tag, code):
    assert language.nearest(tag) == code
